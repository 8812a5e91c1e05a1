// printf takes C's conversions with no #include, and copies a string when it is called.
//
// run: --kernel formats --grid 1 --block 1 -- -42 0.15625 '[119,97,114,112,0]'
// prints: <-42|  -42|-42  |-0042|4294967254|ffffffd6|214>
// prints: <-46179488366592|8|A|100%>
// prints: <0.156250|0.16|1.562500e-01|0.15625|0x1.4p-3|  +0.2>
// prints: <warp|wa|  warp|(null)|(nil)>
// prints: <harp>
//
// run: --kernel lanes --grid 2 --block 40 --
// prints-in-any-order: thread 0 of block 0
// prints-in-any-order: thread 33 of block 0
// prints-in-any-order: thread 0 of block 1
// prints-in-any-order: thread 33 of block 1
//
// run: --kernel wrong --grid 1 --block 1 -- '[37,110,32,37,115,32,37,100,10,0]'
// prints: %n %s %d
// warning: printf's `%n` is not supported
//
// run: --kernel formats --grid 1 --block 1 --printf-buffer 10 -- 1 1 '[1,0]'
// expect: text = 0 0
// warning: printf overflow: 5 calls were lost

__global__ void formats(int n, float x, char *text)
{
    printf("<%d|%5d|%-5i|%05d|%u|%x|%hhu>\n", n, n, n, n, n, n, n);
    printf("<%lld|%zu|%c|100%%>\n", n * (1LL << 40), sizeof(long), 'A');
    printf("<%f|%.2f|%e|%g|%a|%+*.*f>\n", x, x, x, x, x, 6, 1, x);
    printf("<%s|%.2s|%6s|%s|%p>\n", text, text, text, (char *)nullptr, nullptr);
    text[0] = 'h';
    printf("<%s>\n", text);
    text[0] = 0;
}

__global__ void lanes()
{
    if (threadIdx.x % 33 == 0)
        printf("thread %u of block %u\n", threadIdx.x, blockIdx.x);
}

__global__ void wrong(const char *format)
{
    printf(format, format);
}
