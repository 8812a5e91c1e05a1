// As harmless.cu, with what only OpenCL has.
__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void locals(local float4 *a, local char *b, constant int *c, float3 d) {}
