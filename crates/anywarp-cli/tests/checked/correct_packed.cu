// run: --kernel k --grid 1 --block 2 -- zeros:16
struct __attribute__((packed)) Record {
  char tag;
  int value;
};
__global__ void k(char *bytes) {
  __shared__ Record records[2];
  int value;
  memcpy(&value, bytes + 1, sizeof value);
  records[threadIdx.x].value = value + ((Record *)bytes)[threadIdx.x].value;
}
