// The reduction of huge angles stays scalar.
//
// compile: x86-64-v3 128,1,1
// has: @llvm.fma.v32f32
// lacks: <32 x i64>

__global__ void turn(float *x)
{
    x[threadIdx.x] = sinf(x[threadIdx.x]) * cosf(x[threadIdx.x]);
}
