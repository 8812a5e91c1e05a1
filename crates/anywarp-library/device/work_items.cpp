// OpenCL C's work-item functions. Every kernel calls them, so they are a small library of their own.

#include "work_items.h"

#define QUERY(result, name, parameters) EXPORT(result, name, parameters, "anywarp.opencl." #name)
QUERY(u32, get_work_dim, ()) { return dimensions(); }
QUERY(u64, get_local_id, (u32 d)) { return thread_id(d); }
QUERY(u64, get_group_id, (u32 d)) { return block_id(d); }
QUERY(u64, get_local_size, (u32 d)) { return block_dim(d); }
QUERY(u64, get_enqueued_local_size, (u32 d)) { return block_dim(d); }
QUERY(u64, get_num_groups, (u32 d)) { return grid_dim(d); }
QUERY(u64, get_global_id, (u32 d)) { return global_id(d); }
QUERY(u64, get_global_size, (u32 d)) { return global_size(d); }
QUERY(u64, get_local_linear_id, ()) { return local_linear_id(); }
QUERY(u64, get_global_linear_id, ()) {
  return (u64(global_id(2)) * global_size(1) + global_id(1)) * global_size(0) + global_id(0);
}
