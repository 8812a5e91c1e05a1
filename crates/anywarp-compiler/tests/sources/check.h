#define CHECK(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
