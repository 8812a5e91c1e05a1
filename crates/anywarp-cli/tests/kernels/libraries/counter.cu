__device__ int counter;

__attribute__((constructor(200))) __device__ void start()
{
    printf("the library starts\n");
    counter = 100;
}

__attribute__((destructor(200))) __device__ void end()
{
    printf("the library ends at %d\n", counter);
}
