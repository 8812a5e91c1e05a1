// The assignment step of k-means. Each point's features are consecutive.
__kernel void nearest_centre(int n, int clusters, int features, __global const float *points,
                             __global const float *centres, __global int *nearest)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float d = points[i * features + f] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
