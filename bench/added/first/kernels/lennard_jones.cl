// Forces between atoms, from lists of neighbours that are stored column by column.
__kernel void lennard_jones(int atoms, int count, double cutoff, __global const double4 *positions,
                            __global const int *neighbours, __global double4 *forces)
{
    int i = get_global_id(0);
    if (i >= atoms)
        return;

    double4 me = positions[i], force = 0.0;
    for (int j = 0; j < count; j++) {
        double4 d = me - positions[neighbours[j * atoms + i]];
        double square = d.x * d.x + d.y * d.y + d.z * d.z;
        if (square < cutoff * cutoff) {
            double inverse = 1.0 / square, sixth = inverse * inverse * inverse;
            force += d * (inverse * sixth * (48.0 * sixth - 24.0));
        }
    }
    forces[i] = force;
}
