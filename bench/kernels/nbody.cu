// All-pairs gravity. A body is (x, y, z, mass); n is a multiple of the block size.
__global__ void nbody(int n, float softening, const float4 *bodies, float4 *accel)
{
    extern __shared__ float4 tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int tid = threadIdx.x;
    int size = blockDim.x;
    float4 me = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;

    for (int base = 0; base < n; base += size) {
        tile[tid] = bodies[base + tid];
        __syncthreads();
        for (int j = 0; j < size; j++) {
            float4 other = tile[j];
            float dx = other.x - me.x;
            float dy = other.y - me.y;
            float dz = other.z - me.z;
            float inv = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = other.w * inv * inv * inv;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        __syncthreads();
    }
    accel[i] = make_float4(ax, ay, az, 0.0f);
}
