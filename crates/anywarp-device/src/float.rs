//! The float methods that only `std` has, from anywarp's math library.

/// Each row has a method, its C function on the host, and the stem of its symbol in a kernel.
macro_rules! floats {
    ($($name:ident($($argument:ident),*) = $c_name:literal, $symbol:literal;)*) => {
        /// Math for `f32` and `f64`, with the names and meanings of the methods in `std`.
        ///
        /// `sqrt`, `mul_add` and the roundings are exact. The rest are as accurate as anywarp's
        /// manual says, and so may differ from the host's in the last bits.
        #[allow(missing_docs)]
        pub trait Float: sealed::Sealed + Copy {
            $(fn $name(self $(, $argument: Self)*) -> Self;)*
            /// `1 / sqrt(self)`, with the error of CUDA's `rsqrt`.
            fn rsqrt(self) -> Self;
            fn powi(self, n: i32) -> Self;
            fn log(self, base: Self) -> Self;
            fn fract(self) -> Self;
            fn sin_cos(self) -> (Self, Self);
            fn div_euclid(self, divisor: Self) -> Self;
            fn rem_euclid(self, divisor: Self) -> Self;
        }
        implement!(f32, "f": $($name($($argument),*) = $c_name, $symbol;)*);
        implement!(f64, "": $($name($($argument),*) = $c_name, $symbol;)*);
    };
}

macro_rules! implement {
    ($float:ident, $suffix:literal: $($name:ident($($argument:ident),*) = $c_name:literal, $symbol:literal;)*) => {
        impl sealed::Sealed for $float {}

        impl Float for $float {
            $(
                #[inline]
                fn $name(self $(, $argument: Self)*) -> Self {
                    unsafe extern "C" {
                        #[cfg_attr(anywarp, link_name = concat!("anywarp.", $symbol, ".", stringify!($float)))]
                        #[cfg_attr(not(anywarp), link_name = concat!($c_name, $suffix))]
                        safe fn function(first: $float $(, $argument: $float)*) -> $float;
                    }
                    function(self $(, $argument)*)
                }
            )*

            #[inline]
            fn rsqrt(self) -> Self {
                #[cfg(anywarp)]
                unsafe extern "C" {
                    #[link_name = concat!("anywarp.math.rsqrt.", stringify!($float))]
                    safe fn function(value: $float) -> $float;
                }
                #[cfg(anywarp)]
                return function(self);
                #[cfg(not(anywarp))]
                Float::sqrt(self).recip()
            }

            #[inline]
            fn powi(self, n: i32) -> Self {
                let (mut product, mut square, mut bits) = (1.0, self, n.unsigned_abs());
                while bits != 0 {
                    product = if bits & 1 != 0 { product * square } else { product };
                    (square, bits) = (square * square, bits >> 1);
                }
                if n < 0 { 1.0 / product } else { product }
            }

            #[inline]
            fn log(self, base: Self) -> Self {
                Float::ln(self) / Float::ln(base)
            }

            #[inline]
            fn fract(self) -> Self {
                self - Float::trunc(self)
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                (Float::sin(self), Float::cos(self))
            }

            #[inline]
            fn div_euclid(self, divisor: Self) -> Self {
                let quotient = Float::trunc(self / divisor);
                if self % divisor < 0.0 { quotient - divisor.signum() } else { quotient }
            }

            #[inline]
            fn rem_euclid(self, divisor: Self) -> Self {
                let remainder = self % divisor;
                if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
            }
        }
    };
}

mod sealed {
    pub trait Sealed {}
}

floats! {
    sqrt() = "sqrt", "rust.llvm.sqrt";
    mul_add(a, b) = "fma", "rust.llvm.fma";
    floor() = "floor", "rust.llvm.floor";
    ceil() = "ceil", "rust.llvm.ceil";
    trunc() = "trunc", "rust.llvm.trunc";
    round() = "round", "rust.llvm.round";
    round_ties_even() = "rint", "rust.llvm.roundeven";
    cbrt() = "cbrt", "math.cbrt";
    hypot(other) = "hypot", "math.hypot";
    powf(n) = "pow", "math.pow";
    exp() = "exp", "math.exp";
    exp2() = "exp2", "math.exp2";
    exp_m1() = "expm1", "math.expm1";
    ln() = "log", "math.log";
    log2() = "log2", "math.log2";
    log10() = "log10", "math.log10";
    ln_1p() = "log1p", "math.log1p";
    sin() = "sin", "math.sin";
    cos() = "cos", "math.cos";
    tan() = "tan", "math.tan";
    asin() = "asin", "math.asin";
    acos() = "acos", "math.acos";
    atan() = "atan", "math.atan";
    atan2(other) = "atan2", "math.atan2";
    sinh() = "sinh", "math.sinh";
    cosh() = "cosh", "math.cosh";
    tanh() = "tanh", "math.tanh";
    asinh() = "asinh", "math.asinh";
    acosh() = "acosh", "math.acosh";
    atanh() = "atanh", "math.atanh";
    erf() = "erf", "math.erf";
    erfc() = "erfc", "math.erfc";
    gamma() = "tgamma", "math.tgamma";
}
