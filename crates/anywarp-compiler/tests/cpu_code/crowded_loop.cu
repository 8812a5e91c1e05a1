// A loop whose state would fill AVX2's registers runs for half a warp at a time.
//
// compile: x86-64-v3 128,1,1
// has: phi <16 x float>
//
// compile: x86-64-v4 128,1,1
// lacks: phi <16 x float>

__global__ void orbit(float4 *points, int steps)
{
    float4 p = points[threadIdx.x];
    for (int i = 0; i < steps; i++)
        p = {p.y * p.z, p.z + p.w, p.w * p.x, p.x - p.y};
    points[threadIdx.x] = p;
}
