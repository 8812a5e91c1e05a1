struct Pinned {
  Pinned(const Pinned &) = delete;
};
__global__ void k(Pinned *p) { __ldg(p); } //! error: deleted constructor
