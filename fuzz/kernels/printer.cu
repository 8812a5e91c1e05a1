// Each argument is a string or null, so that no format can make `%s` read what it must not.
__global__ void printer(const char *format) {
    printf(format, "text", (char *)0, "", "more text", (char *)0, "end");
}
