// A parameter whose class copies, moves or destroys itself is the object that the caller built.
#include <utility>

struct Counted {
  int *releases;
  __device__ Counted(int *releases) : releases(releases) {}
  __device__ Counted(Counted &&other) : releases(std::exchange(other.releases, nullptr)) {}
  __device__ ~Counted() {
    if (releases)
      ++*releases;
  }
};

struct Owner {
  Counted held;
  __device__ Owner(Counted given) : held(std::move(given)) {}
};

__device__ void sink(Counted given) { Owner owner(std::move(given)); }
__device__ void drop(Counted) {}

// run: --kernel moved --grid 1 --block 2 -- zeros:6
// expect: out = 1*6
__global__ void moved(int *out) {
  out += 3 * threadIdx.x;
  sink(Counted(out));
  [](auto given) { auto own = std::move(given); }(Counted(out + 1));
  (threadIdx.x ? sink : drop)(Counted(out + 2));
}

struct Small {
  int store[2], *data;
  __device__ Small() : store{1, 2}, data(store) {}
  __device__ Small(const Small &other) : store{other.store[0], other.store[1]}, data(store) {}
};

struct Sum {
  int *out, total;
  __device__ ~Sum() { *out = total; }
};

struct Plain {
  int value;
};

__device__ int change(Small small, Sum sum, Plain plain) {
  small.data[0] = 50;
  sum.total += 5;
  return small.store[0] + ++plain.value;
}

// run: --kernel changed --grid 1 --block 1 -- zeros:4
// expect: out = 54 6 1 3
__global__ void changed(int *out) {
  Small small;
  Plain plain{3};
  out[0] = change(small, Sum{out + 1, 1}, plain);
  out[2] = small.store[0], out[3] = plain.value;
}
