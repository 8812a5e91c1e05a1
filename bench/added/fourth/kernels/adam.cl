// The change that one step of Adam makes to each weight.
__kernel void adam(int n, int step, __global const double *gradients, __global const double *means,
                   __global const double *squares, __global double *changes)
{
    int i = get_global_id(0);
    if (i < n) {
        double g = gradients[i];
        double mean = (0.9 * means[i] + 0.1 * g) / (1.0 - pow(0.9, (double)step));
        double square = (0.999 * squares[i] + 0.001 * g * g) / (1.0 - pow(0.999, (double)step));
        changes[i] = -0.001 * mean / (sqrt(square) + 1e-8);
    }
}
