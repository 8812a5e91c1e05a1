// One Jacobi step in three dimensions; the edges are repeated outwards.
__kernel void jacobi_3d(int nx, int ny, int nz, __global const double *in, __global double *out)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz)
        return;

#define AT(i, j, k) in[((k) * ny + (j)) * nx + (i)]
    double sum = AT(max(x - 1, 0), y, z) + AT(min(x + 1, nx - 1), y, z)
               + AT(x, max(y - 1, 0), z) + AT(x, min(y + 1, ny - 1), z)
               + AT(x, y, max(z - 1, 0)) + AT(x, y, min(z + 1, nz - 1));
    out[(z * ny + y) * nx + x] = sum / 6.0;
}
