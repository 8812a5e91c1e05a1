// An error in the source is reported with its place.
//
// run: --kernel broken --grid 1 --block 1 -- zeros:1
// error: syntax_error.cu:9:14: error:
// error: 'undeclared'

__global__ void broken(int *out)
{
    out[0] = undeclared + 1;
}
