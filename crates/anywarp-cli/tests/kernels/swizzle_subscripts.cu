// run: --kernel k --grid 1 --block 2 -- iota:8
// expect: out = 0 11 2 13 24 5 26 7
typedef int Four __attribute__((ext_vector_type(4)));

enum Lane : int {};
__device__ Lane operator*(Lane, long) { return Lane(0); }

// The first subscript does not depend on the template's parameter, and the second does.
template <class T> __device__ void add(Four *first, T *second, Lane i) {
  first->odd[i] += 10;
  second->zx[i] += 20;
}

__global__ void k(int *out) { add((Four *)out, (Four *)out + 1, Lane(threadIdx.x)); }
