// Written by tools/fit.py; change that instead. Polynomials list their lowest term first.
#pragma once

#include "pair.h"

// clang-format off
template <class T> struct Fitted;

template <> struct Fitted<f32> {
  static constexpr Constant<f32> ln2 = {
      0x1.62e43p-1, -0x1.05c61p-29, 0x1.62ep-1, 0x1.0bfbe8p-15,
  };
  static constexpr Constant<f32> ln10 = {
      0x1.26bb1cp+1, -0x1.12aabap-25, 0x1.26cp+1, -0x1.39112ap-13,
  };
  static constexpr Constant<f32> log2_e = {
      0x1.715476p+0, 0x1.4ae0cp-26, 0x1.716p+0, -0x1.7135a8p-13,
  };
  static constexpr Constant<f32> log10_e = {
      0x1.bcb7b2p-2, -0x1.5b235ep-27, 0x1.bccp-2, -0x1.09d5b2p-15,
  };
  static constexpr Constant<f32> log10_2 = {
      0x1.344136p-2, -0x1.ec10cp-27, 0x1.344p-2, 0x1.3509f8p-18,
  };
  static constexpr Constant<f32> pi = {
      0x1.921fb6p+1, -0x1.777a5cp-24, 0x1.922p+1, -0x1.2aeef4p-17,
  };
  static constexpr Constant<f32> half_pi = {
      0x1.921fb6p+0, -0x1.777a5cp-25, 0x1.922p+0, -0x1.2aeef4p-18,
  };
  static constexpr Constant<f32> two_thirds = {
      0x1.555556p-1, -0x1.555556p-26, 0x1.556p-1, -0x1.555556p-14,
  };
  static constexpr Constant<f32> lgamma_slope = {
      0x1.b0ee6p-2, 0x1.c824f4p-28, 0x1.b0ep-2, 0x1.cc0e42p-15,
  };
  static constexpr Constant<f32> stirling_offset = {
      0x1.acfe3ap-2, -0x1.e6d052p-27, 0x1.adp-2, -0x1.c6f368p-18,
  };
  // These sum to pi/2. Below the limit, multiples of all but the last are exact.
  static constexpr f32 half_pi_pieces[] = {
      0x1.92p+0, 0x1.fbp-12, 0x1.51p-22, 0x1.0bp-34, 0x1.184698p-44,
  };
  static constexpr f32 reduction_limit = 0x1p15;
  // exp(r) = 1 + r + r^2 P(r)
  static constexpr f32 exp[] = {
      0x1.fffffcp-2, 0x1.55548ap-3, 0x1.55589ep-5, 0x1.123f78p-7, 0x1.6a6aacp-10,
  };
  // exp(r) = 1 + r + r^2 P(r)
  static constexpr f32 precise_exp[] = {
      0x1p-1, 0x1.55555p-3, 0x1.5554dep-5, 0x1.111844p-7, 0x1.6d5924p-10,
      0x1.977648p-13,
  };
  // log(1 + f) = f - f^2/2 + f^3 P(f)
  static constexpr f32 log[] = {
      0x1.555554p-2, -0x1.000228p-2, 0x1.99a022p-3, -0x1.547206p-3, 0x1.22d83p-3,
      -0x1.0d8632p-3, 0x1.056822p-3, -0x1.38cd9cp-4,
  };
  // atanh(x) = x + x^3 P(x^2)
  static constexpr f32 atanh[] = {
      0x1.55557ap-2, 0x1.995ed6p-3, 0x1.31e096p-3,
  };
  // 2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2)
  static constexpr f32 precise_atanh[] = {
      0x1.999a06p-2, 0x1.245004p-2, 0x1.e01bbep-3,
  };
  // cbrt(m) = P(m), roughly
  static constexpr f32 cbrt[] = {
      0x1.c5862p-2, 0x1.cd1948p-1, -0x1.e7a102p-2, 0x1.3bfb08p-3, -0x1.429274p-6,
  };
  // sin(x) = x + x^3 P(x^2)
  static constexpr f32 sin[] = {
      -0x1.555544p-3, 0x1.1106d6p-7, -0x1.992462p-13,
  };
  // cos(x) = 1 - x^2/2 + x^4 P(x^2)
  static constexpr f32 cos[] = {
      0x1.55554ap-5, -0x1.6c0c1ep-10, 0x1.99e334p-16,
  };
  // asin(x) = x + x^3 P(x^2)
  static constexpr f32 asin[] = {
      0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b7p-5, 0x1.8c4182p-6, 0x1.59597ap-5,
  };
  // atan(x) = x + x^3 P(x^2)
  static constexpr f32 atan[] = {
      -0x1.55553ep-2, 0x1.9991eap-3, -0x1.2420f8p-3, 0x1.c092b2p-4, -0x1.58203ap-4,
      0x1.da86f2p-5, -0x1.fe506p-6, 0x1.651fcep-7, -0x1.d5454ap-10,
  };
  // sinh(x) = x + x^3 P(x^2)
  static constexpr f32 sinh[] = {
      0x1.555556p-3, 0x1.1110eap-7, 0x1.a01c2p-13, 0x1.7677a8p-19,
  };
  // tanh(x) = x + x^3 P(x^2)
  static constexpr f32 tanh[] = {
      -0x1.55554ap-2, 0x1.110ddap-3, -0x1.b98108p-5, 0x1.5f9082p-6, -0x1.f662fep-8,
      0x1.c8975p-10,
  };
  // erf(x) = x + x P(x^2)
  static constexpr f32 erf[] = {
      0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2cf2p-4, -0x1.b7f88cp-6, 0x1.54017p-8,
      -0x1.a3d7ecp-11, 0x1.4916f2p-14,
  };
  // log(erfc(1 + t)) = P(t), up to t = 3
  static constexpr f32 log_erfc[] = {
      -0x1.d97fcp+0, -0x1.51c96ep+1, -0x1.afba8ep-1, -0x1.50366ep-5, 0x1.283efp-7,
      -0x1.2ece5ep-10,
  };
  // (1 + 2x) erfcx(x) = 1 + P((x - 3) / (x + 3))
  static constexpr f32 erfcx[] = {
      0x1.03148cp-2, -0x1.15c07ep-3, -0x1.85a1a2p-5, 0x1.0982aep-3, -0x1.e88b68p-4,
      0x1.17d552p-4, -0x1.8569bp-6, 0x1.46dfep-9, 0x1.ecc268p-10, -0x1.79ea96p-11,
      -0x1.8bb79cp-14, 0x1.3b301cp-14,
  };
  // erfinv(x) = x + x P(w), where w = -log(1 - x^2)
  static constexpr f32 central_erfinv[] = {
      -0x1.d203b6p-4, 0x1.db29ecp-3, 0x1.7a79bep-7, -0x1.326814p-9, -0x1.032facp-13,
      0x1.60c9eep-15, 0x1.4b15a6p-18, -0x1.256182p-19, 0x1.07fbd4p-22, -0x1.581234p-27,
  };
  // erfcinv(y) = s + P(1/sqrt(s) - 1/2), where s = sqrt(-log(y))
  static constexpr f32 outer_erfinv[] = {
      -0x1.fd375p-3, -0x1.04f09cp-1, 0x1.bb7bap-2, 0x1.15881p-1, -0x1.0ac7dep-1,
      -0x1.745b24p-4, -0x1.9e65c8p-2, 0x1.b4cf0ep-1,
  };
  // lgamma(2 + t) = (1 - Euler's constant) t + t^2 P(t)
  static constexpr f32 lgamma[] = {
      0x1.4a34ccp-2, -0x1.13dff6p-4, 0x1.51348p-6, -0x1.e418d6p-8, 0x1.799238p-9,
      -0x1.35e3eap-10, 0x1.29102ap-11, -0x1.120b98p-12,
  };
  // lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x
  static constexpr f32 stirling[] = {
      0x1.555546p-4, -0x1.6a1b44p-9,
  };
};

template <> struct Fitted<f64> {
  static constexpr Constant<f64> ln2 = {
      0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 0x1.62e43p-1, -0x1.05c610ca86c39p-29,
  };
  static constexpr Constant<f64> ln10 = {
      0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53, 0x1.26bb1b8p+1, 0x1.daaa8ac16ea57p-26,
  };
  static constexpr Constant<f64> log2_e = {
      0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56, 0x1.7154768p+0, -0x1.6a3e80f444178p-27,
  };
  static constexpr Constant<f64> log10_e = {
      0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57, 0x1.bcb7b18p-2, -0x1.6c8d78e6acaa4p-29,
  };
  static constexpr Constant<f64> log10_2 = {
      0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59, 0x1.344135p-2, 0x1.3ef3fde623e25p-31,
  };
  static constexpr Constant<f64> pi = {
      0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, 0x1.921fb58p+1, -0x1.dde973dcb3b3ap-26,
  };
  static constexpr Constant<f64> half_pi = {
      0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, 0x1.921fb58p+0, -0x1.dde973dcb3b3ap-27,
  };
  static constexpr Constant<f64> two_thirds = {
      0x1.5555555555555p-1, 0x1.5555555555555p-55, 0x1.5555558p-1, -0x1.5555555555555p-28,
  };
  static constexpr Constant<f64> lgamma_slope = {
      0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58, 0x1.b0ee608p-2, -0x1.bed863d268df2p-31,
  };
  static constexpr Constant<f64> stirling_offset = {
      0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56, 0x1.acfe39p-2, 0x1.92fad29a4a5e5p-31,
  };
  // These sum to pi/2. Below the limit, multiples of all but the last are exact.
  static constexpr f64 half_pi_pieces[] = {
      0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48,
      0x1.8cc518p-72, -0x1.fc8f8cbb5bf6cp-97,
  };
  static constexpr f64 reduction_limit = 0x1p30;
  // exp(r) = 1 + r + r^2 P(r)
  static constexpr f64 exp[] = {
      0x1.000000000000bp-1, 0x1.55555555554f8p-3, 0x1.555555555006ep-5,
      0x1.1111111127c61p-7, 0x1.6c16c185ec9aep-10, 0x1.a01a012ca29e1p-13,
      0x1.a019953d85125p-16, 0x1.71df1a7b67c6dp-19, 0x1.28b1f00a594cap-22,
      0x1.ad99c977f96c9p-26,
  };
  // exp(r) = 1 + r + r^2 P(r)
  static constexpr f64 precise_exp[] = {
      0x1p-1, 0x1.555555555555cp-3, 0x1.555555555553dp-5,
      0x1.111111110e959p-7, 0x1.6c16c16c2157cp-10, 0x1.a01a01b4ac19fp-13,
      0x1.a01a016f54fcep-16, 0x1.71dded27ec9aap-19, 0x1.27e54ea959649p-22,
      0x1.af712049b981ap-26, 0x1.1ec7eb375d17ap-29,
  };
  // atanh(x) = x + x^3 P(x^2)
  static constexpr f64 atanh[] = {
      0x1.5555555555592p-2, 0x1.999999997ff2fp-3, 0x1.24924941e0322p-3,
      0x1.c71c5214cbbcbp-4, 0x1.74663cf41417ap-4, 0x1.39a1e48a97195p-4,
      0x1.2f040a5e22fap-4,
  };
  // 2 atanh(s) = 2s + 2s^3/3 + s^5 P(s^2)
  static constexpr f64 precise_atanh[] = {
      0x1.9999999999b6bp-2, 0x1.2492492450a14p-2, 0x1.c71c7237d4212p-3,
      0x1.745ce6353ffc3p-3, 0x1.3b1f9a4aca5d4p-3, 0x1.0f6fae493ed49p-3,
      0x1.0edc7ac4f69f1p-3,
  };
  // sin(x) = x + x^3 P(x^2)
  static constexpr f64 sin[] = {
      -0x1.5555555555547p-3, 0x1.111111110f5c9p-7, -0x1.a01a019bbe991p-13,
      0x1.71de35316690ep-19, -0x1.ae5e30038b69fp-26, 0x1.5d8372695489fp-33,
  };
  // cos(x) = 1 - x^2/2 + x^4 P(x^2)
  static constexpr f64 cos[] = {
      0x1.555555555554ap-5, -0x1.6c16c16c14df8p-10, 0x1.a01a019c5ae2ap-16,
      -0x1.27e4f7cbebfebp-22, 0x1.1ee9c22e20371p-29, -0x1.8f99315b37bbcp-37,
  };
  // asin(x) = x + x^3 P(x^2)
  static constexpr f64 asin[] = {
      0x1.555555555539p-3, 0x1.333333336e7d1p-4, 0x1.6db6db427e19ep-5,
      0x1.f1c72c3785b62p-6, 0x1.6e89f4667d175p-6, 0x1.1c6bdf44a23aap-6,
      0x1.c6fdf222e5ff1p-7, 0x1.8ec1b961da1d7p-7, 0x1.abda5c3591bc6p-8,
      0x1.3fed21957a504p-6, -0x1.09c76031117a2p-6, 0x1.056968f8cfe9p-5,
  };
  // atan(x) = x + x^3 P(x^2)
  static constexpr f64 atan[] = {
      -0x1.5555555555525p-2, 0x1.99999999954bap-3, -0x1.249249237c6bcp-3,
      0x1.c71c717f39be5p-4, -0x1.745d11a52b64bp-4, 0x1.3b136636cc5f8p-4,
      -0x1.110e4e3357045p-4, 0x1.e1bb85583f256p-5, -0x1.ae5de6c39ab4cp-5,
      0x1.82d9107525325p-5, -0x1.599f81e2b3b74p-5, 0x1.2c25828ed09bfp-5,
      -0x1.e9dec61301a51p-6, 0x1.681c1a20ec924p-6, -0x1.c75393e41d4bcp-7,
      0x1.d765872a6711ep-8, -0x1.79e4ff8af84a6p-9, 0x1.b38522db63c5fp-11,
      -0x1.3ed1ca6440b5cp-13, 0x1.bb4e9f16a6ee8p-17,
  };
  // sinh(x) = x + x^3 P(x^2)
  static constexpr f64 sinh[] = {
      0x1.5555555555556p-3, 0x1.111111111103fp-7, 0x1.a01a01a031b1fp-13,
      0x1.71de3a40377dcp-19, 0x1.ae646b66196bdp-26, 0x1.6118d5fb0b5bfp-33,
      0x1.b5318850dd6afp-41,
  };
  // tanh(x) = x + x^3 P(x^2)
  static constexpr f64 tanh[] = {
      -0x1.555555555554ap-2, 0x1.111111111046dp-3, -0x1.ba1ba1b97e566p-5,
      0x1.664f4863efb01p-6, -0x1.226e31ccef444p-7, 0x1.d6d34881db226p-9,
      -0x1.7d9c7b81c0ec7p-10, 0x1.35196e84c774p-11, -0x1.f254457a28e2dp-13,
      0x1.87f0c215714b7p-14, -0x1.1a06c6368dee7p-15, 0x1.3e93ebd2154f5p-17,
      -0x1.8ef36d13b4716p-20,
  };
  // erf(x) = x + x P(x^2)
  static constexpr f64 erf[] = {
      0x1.06eba8214db68p-3, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408cfp-4,
      -0x1.b82ce311edfd1p-6, 0x1.565bccf7e08f5p-8, -0x1.c02db0144abedp-11,
      0x1.f9a2b74d0ccf5p-14, -0x1.f4ca1fcc0de1cp-17, 0x1.b97e3f26bfd75p-20,
      -0x1.5bfe5783079e7p-23, 0x1.d6e30a79ac49bp-27, -0x1.ab1352ee73ebfp-31,
  };
  // log(erfc(1 + t)) = P(t), up to t = 5
  static constexpr f64 log_erfc[] = {
      -0x1.d97fbf27aa2a2p+0, -0x1.51c9b0006c1a4p+1, -0x1.afabc11a3133p-1,
      -0x1.5477f0919af26p-5, 0x1.48c9d223dd3bbp-7, -0x1.033f3799f3c09p-9,
      0x1.f1a781d409f15p-13, 0x1.b9f02922a940fp-16, -0x1.c9cc1fe342e43p-16,
      0x1.48a251c3c12cfp-17, -0x1.2ee22c3208f0ep-19, 0x1.3f8507b377d4dp-22,
      0x1.096daf14b96a1p-27, -0x1.da4b4ff36e649p-27, 0x1.b6e3013c55fd3p-29,
      -0x1.8e0d4aceac2fdp-32, 0x1.31a470e055a7bp-36,
  };
  // (1 + 2x) erfcx(x) = 1 + P((x - 3) / (x + 3))
  static constexpr f64 erfcx[] = {
      0x1.03148b5f9261dp-2, -0x1.15c084bb9e8f3p-3, -0x1.85a15c58aa5c3p-5,
      0x1.098366a5b46b9p-3, -0x1.e88b803a49e2fp-4, 0x1.17ca2877f1528p-4,
      -0x1.8574c40b87433p-6, 0x1.4b884e43820eep-9, 0x1.ef1bdd197cb92p-10,
      -0x1.98db51036258dp-11, -0x1.b91265f1804c8p-14, 0x1.065a370685848p-13,
      0x1.4c22cd84327c9p-18, -0x1.513b891abd604p-16, -0x1.885cea6e6c251p-21,
      0x1.d212e5f1675f3p-19, 0x1.7df6128ce3882p-22, -0x1.4b20aa4d732e6p-21,
      -0x1.2d862db1ec1bcp-23, 0x1.b5ea87d666af3p-24, 0x1.602bf656be475p-25,
      -0x1.cb2dc74339da9p-27, -0x1.194109ebe3b2cp-27, 0x1.119876ad5e43cp-30,
      0x1.c9f0c6ed906b2p-31,
  };
  // erfinv(x) = x + x P(w), where w = -log(1 - x^2)
  static constexpr f64 central_erfinv[] = {
      -0x1.d203b725884aap-4, 0x1.db29fb2fee5adp-3, 0x1.7a72e72c259c2p-7,
      -0x1.3211025f6058fp-9, -0x1.0c86b7bd374a5p-13, 0x1.8701435f5d86bp-15,
      0x1.0f2050e81cb6bp-19, -0x1.0fd6af927f728p-20, -0x1.3ebca4d91c8ap-25,
      0x1.83d4651f8394dp-26, 0x1.04a197ddb1c3bp-30, -0x1.693103466dac4p-31,
      0x1.dea684a2b0cap-35, -0x1.28e5c11e818e2p-36, 0x1.511219fecc1ep-37,
      -0x1.5beee2eb79c24p-39, 0x1.929d46fbe561cp-42, -0x1.175b5042a305cp-45,
      0x1.b94a169281a95p-50, -0x1.34b0c1368d302p-55,
  };
  // erfcinv(y) = s + P(1/sqrt(s) - 1/2), where s = sqrt(-log(y))
  static constexpr f64 outer_erfinv[] = {
      -0x1.fd374fee61ef6p-3, -0x1.04f09ea4ae7f7p-1, 0x1.bb7bdffe49bbap-2,
      0x1.158a5ca0bed1dp-1, -0x1.0ae03e07937eap-1, -0x1.789744ac2f77fp-4,
      -0x1.9536ca93e5697p-2, 0x1.bf63f90d061afp-1, -0x1.894bc828a0b4dp-4,
      -0x1.468704ae7367dp-3, -0x1.cb8e2b393ab58p-1, 0x1.b304deebec204p+0,
      -0x1.0094a2e259585p+1, 0x1.99e008de8b4cbp+0, 0x1.d543ecd33265bp-2,
      0x1.ccbf970b87063p+2, -0x1.a97b76973b3a5p+5, -0x1.7796ffd16bfe3p+5,
      0x1.9412061bd96eap+8, 0x1.6c4a32be09984p+10, -0x1.456a0bc9099fep+10,
      -0x1.47beaa3797ac6p+13, -0x1.975d8b34de12cp+13,
  };
  // lgamma(2 + t) = (1 - Euler's constant) t + t^2 P(t)
  static constexpr f64 lgamma[] = {
      0x1.4a34cc4a60fa7p-2, -0x1.13e001a55758cp-4, 0x1.51322ac7d7b3ap-6,
      -0x1.e404fc21ccfbfp-8, 0x1.7add6eaed800fp-9, -0x1.38ac5c019acb4p-10,
      0x1.0b36af0426d03p-11, -0x1.d3fd689bacad6p-13, 0x1.a127f0e66cbc4p-14,
      -0x1.78d93352d55aap-15, 0x1.58048663e90dep-16, -0x1.3d48f432e7239p-17,
      0x1.266854978afa3p-18, -0x1.0920b40924b23p-19, 0x1.eb20c105a9fa8p-21,
      -0x1.3777098857ca3p-21, 0x1.30968a0ebaa2ap-22,
  };
  // lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x
  static constexpr f64 stirling[] = {
      0x1.5555555555545p-4, -0x1.6c16c16b2d3b3p-9, 0x1.a019fa3502d0ep-11,
      -0x1.380d0767d06f7p-11, 0x1.b68cd95488e7ap-11, -0x1.ac3f98684c028p-10,
  };
};

// The bits of 2/pi. The binary point follows the first word.
static const __attribute__((address_space(4))) u32 two_over_pi[] = {
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab,
};
