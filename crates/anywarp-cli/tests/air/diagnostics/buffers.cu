// Each pointer parameter takes one of 31 buffers, and all else together takes one.

#define TEN(p) int *p##0, int *p##1, int *p##2, int *p##3, int *p##4, int *p##5, int *p##6, \
    int *p##7, int *p##8, int *p##9
#define THIRTY TEN(a), TEN(b), TEN(c)

__device__ int counter;

struct Many {
    int *pointers[100];
};

__global__ void only_pointers(THIRTY, int *last) { *last = *a0; }
__global__ void with_values(THIRTY, int n, Many many) { *many.pointers[n] = *c9 + counter; }

__global__ void one_more(THIRTY, int *d, int *e) { *e = 1; } // error: needs 32 buffers
__global__ void with_number(THIRTY, int *d, int n) { *d = n; } // error: one for its other values
__global__ void with_state(THIRTY, int *d) { *d = counter; } // error: Metal's limit is 31
__global__ void with_trap(THIRTY, int *d) { __trap(); } // error: needs 32 buffers
