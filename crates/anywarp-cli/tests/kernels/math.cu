// Math functions in both precisions, with a different argument and function in each lane. The
// values are those of Python's math module.
//
// run: --kernel 'functions<float>' --grid 1 --block 48 -- [0.125,0.75,2.5,30] zeros:48
// expect: out ~ 5e-7 = 0.353553391 0.866025404 1.58113883 5.47722558 1.13314845 2.11700002
//     12.182494 10686474600000.0 -2.07944154 -0.287682072 0.916290732 3.40119738 0.124674733
//     0.68163876 0.598472144 -0.988031624 0.992197667 0.731688869 -0.801143616 0.15425145
//     0.125655137 0.93159646 -0.747022297 -6.4053312 0.124353002 0.635148952 0.986614298 1.0
//     0.140316205 0.711155634 0.999593048 1.0 0.0441941738 0.649519053 3.95284708 164.316767
//     3.07917384 2.78282198 2.24553727 1.63736449 2.82842712 1.15470054 0.632455532 0.182574186
//     0.5 0.908560296 1.35720881 3.10723251
//
// run: --kernel 'functions<double>' --grid 1 --block 48 -- [0.125,0.75,2.5,30] zeros:48
// skip: metal: it has no `double`
// expect: out ~ 1e-15 = 0.3535533905932738 0.8660254037844386 1.5811388300841898 5.477225575051661
//     1.1331484530668263 2.117000016612675 12.182493960703473 10686474581524.463
//     -2.0794415416798357 -0.2876820724517809 0.9162907318741551 3.4011973816621555
//     0.12467473338522769 0.6816387600233341 0.5984721441039565 -0.9880316240928618
//     0.992197667229329 0.7316888688738209 -0.8011436155469337 0.15425144988758405
//     0.12565513657513097 0.9315964599440725 -0.7470222972386603 -6.405331196646276
//     0.1243530017715962 0.6351489523872873 0.9866142981514303 1.0 0.1403162048013338
//     0.7111556336535151 0.999593047982555 1.0 0.04419417382415922 0.649519052838329
//     3.952847075210474 164.31676725154983 3.079173843593836 2.782821983319221 2.2455372690184494
//     1.6373644905707205 2.8284271247461903 1.1547005383792515 0.6324555320336759
//     0.18257418583505536 0.49999999999999994 0.9085602964160697 1.3572088082974532
//     3.107232505953859
//
// run: --kernel edges --grid 1 --block 5 -- [0,2.5,-0.5,inf,nan] zeros:5 zeros:5 zeros:5 zeros:5
// expect: exps = 1.0 inf 0.0 inf nan
// expect: logs = -inf 0.0 nan inf nan
// expect: smaller = 0.0 1.0 -0.5 1.0 1.0
// expect: rounded = 0.0 5.0 -1.0 inf nan
//
// run: --kernel quotients --grid 1 --block 4 -- [1,0x1p-126,-1,0] [3,0x1p23,0,0] zeros:4
// skip: metal: it flushes subnormal floats to zero
// expect: out = 0.33333334 1e-45 -inf nan
//
// run: --kernel quotients --grid 1 --block 3 -- [1,-1,0] [3,0,0] zeros:3
// expect: out = 0.33333334 -inf nan

template <typename T> __global__ void functions(const T *in, T *out)
{
    int i = threadIdx.x;
    T x = in[i % 4];
    switch (i / 4) {
    case 0: out[i] = sqrt(x); break;
    case 1: out[i] = exp(x); break;
    case 2: out[i] = log(x); break;
    case 3: out[i] = sin(x); break;
    case 4: out[i] = cos(x); break;
    case 5: out[i] = tan(x); break;
    case 6: out[i] = tanh(x); break;
    case 7: out[i] = erf(x); break;
    case 8: out[i] = pow(x, T(1.5)); break;
    case 9: out[i] = atan2(x, T(-2)); break;
    case 10: out[i] = rsqrt(x); break;
    case 11: out[i] = cbrt(x); break;
    }
}

template __global__ void functions<float>(const float *, float *);
template __global__ void functions<double>(const double *, double *);

__global__ void edges(const float *in, float *exps, float *logs, float *smaller, float *rounded)
{
    int i = threadIdx.x;
    exps[i] = expf(in[i] * 1000);
    logs[i] = logf(floorf(in[i] / 2));
    smaller[i] = fminf(in[i], 1);
    rounded[i] = rintf(in[i]) + roundf(in[i]);
}

// A subnormal quotient is kept, and division is correctly rounded.
__global__ void quotients(const float *a, const float *b, float *out)
{
    out[threadIdx.x] = a[threadIdx.x] / b[threadIdx.x];
}
