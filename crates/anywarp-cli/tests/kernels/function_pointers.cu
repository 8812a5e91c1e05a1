// Indirect and virtual calls whose target differs between the lanes of a warp.
//
// run: --kernel indirect --grid 1 --block 12 -- zeros:12
// expect: out = 0 -1 2 -6 -16 5 1012 1049 992 1018 1100 989
//
// run: --kernel virtual_calls --grid 1 --block 12 -- zeros:12
// expect: out = 3 14 44 93 164 254 183 494 644 273 1004 1214

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int negate(int x) { return -x; }
__device__ int (*table[])(int) = {twice, square, negate};

__global__ void indirect(int *out)
{
    int i = threadIdx.x;
    int (*outer)(int) = i < 6 ? negate : +[](int x) { return x + 1000; };
    out[i] = outer(table[i % 3](i));
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual int corners() const { return 4; }
};

struct Square : Shape {
    int side;
    __device__ explicit Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};

struct Triangle : Shape {
    int base, height;
    __device__ Triangle(int base, int height) : base(base), height(height) {}
    __device__ int area() const override { return base * height / 2; }
    __device__ int corners() const override { return 3; }
};

__device__ __noinline__ int describe(const Shape &shape)
{
    return 10 * shape.area() + shape.corners();
}

__global__ void virtual_calls(int *out)
{
    int i = threadIdx.x;
    Square square(i);
    Triangle triangle(i, 6);
    out[i] = describe(i % 3 ? static_cast<const Shape &>(square) : triangle);
}
