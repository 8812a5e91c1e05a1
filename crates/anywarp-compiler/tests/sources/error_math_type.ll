;! error: anywarp.math.sin.f32
declare double @anywarp.math.sin.f32(double)
