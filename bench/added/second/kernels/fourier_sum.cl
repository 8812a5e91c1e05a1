// A non-uniform discrete Fourier transform, summed directly.
__kernel void fourier_sum(int samples, __global const double2 *waves, __global const double *places,
                          __global double2 *out)
{
    int i = get_global_id(0);
    double2 sum = 0.0;
    for (int k = 0; k < samples; k++) {
        double phase = waves[k].x * places[i];
        sum += waves[k].y * (double2)(cos(phase), sin(phase));
    }
    out[i] = sum;
}
