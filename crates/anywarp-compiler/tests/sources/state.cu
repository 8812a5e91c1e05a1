#include "check.h"

struct Node {
  char tag;
  const Node *next;
  double weight;
};

__device__ int counter = 40;
__constant__ short table[4] = {1, -2, 3};
__device__ __int128 wide = -((__int128)3 << 70);
__device__ int *to_counter = &counter;
__device__ const short *into_table = &table[1];
__device__ const char *names[] = {"one", "two"};
__device__ Node ring[2] = {{'a', &ring[1], 0.5}, {'b', &ring[0], -0.0}};
__device__ size_t as_integer = (size_t)&counter + 4;

//! run: globals
__global__ void globals(int *done) {
  static int calls = 7;
  CHECK(++calls == 8 && ++*to_counter == 41 && counter == 41 && wide >> 70 == -3);
  CHECK(*into_table == -2 && table[3] == 0 && names[1][2] == 'o');
  CHECK(ring[0].next->tag == 'b' && ring[1].next->weight == 0.5 && signbit(ring[1].weight));
  CHECK(as_integer - 4 == (size_t)to_counter);
  *done = 1;
}

struct Big {
  int words[9];
};
__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int apply(int (*f)(int), int x) { return f(f(x)); }
__device__ Big bump(Big big) { return ++big.words[8], big; }
__device__ int (*operations[])(int) = {twice, square, nullptr};
__device__ Big (*by_value)(Big) = bump;

//! run: function_pointers
__global__ void function_pointers(int *done) {
  CHECK(operations[0](3) == 6 && apply(operations[1], 3) == 81 && twice(4) == 8);
  CHECK(operations[0] == twice && operations[1] != twice && !operations[2]);
  Big big = {};
  CHECK(by_value(big).words[8] == 1 && big.words[8] == 0);
  int (*lambda)(int) = [](int x) { return x + 1; };
  CHECK(apply(lambda, 1) == 3);
  *done = 1;
}

//! trap: null_function
__global__ void null_function(int *done) { *done = operations[2](1); }

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
  __device__ virtual void grow() {}
  __device__ int one() const { return 1; }
  __device__ int two() const { return 2; }
};
struct Named {
  __device__ virtual char initial() { return '?'; }
};
struct Square : Named, Shape {
  int side = 3;
  __device__ int area() const override { return side * side; }
  __device__ void grow() override { ++side; }
  __device__ char initial() override { return 's'; }
};

//! run: virtual_calls
__global__ void virtual_calls(int *done) {
  Square square;
  Shape *volatile shape = &square;
  shape->grow();
  CHECK(shape->area() == 16 && static_cast<Named &>(square).initial() == 's');
  int (Shape::*members[])() const = {&Shape::one, &Shape::two, &Shape::area};
  CHECK((shape->*members[0])() == 1 && (shape->*members[1])() == 2 && (shape->*members[2])() == 16);
  *done = 1;
}
