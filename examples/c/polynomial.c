// A compiler of one function, root(p(x)), for a polynomial p whose coefficients are its arguments.
// It writes LLVM IR, and runs that as a kernel and as a host function.
//
//   cc polynomial.c $(pkg-config --cflags --libs anywarp) -o polynomial
//   ./polynomial 1 0 9

#define _POSIX_C_SOURCE 200809L
#include <anywarp.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 5, MOST_TERMS = 64 };

// All that decides the IR, so it is the key. Change `version` when the generator changes.
struct polynomial {
    char version[16];
    size_t terms;
    double coefficients[MOST_TERMS];
};

static const char kernel_ir[] =
    "declare i32 @anywarp.thread.id.x()\n"
    "define void @map(ptr %values) \"anywarp-kernel\" {\n"
    "  %i = call i32 @anywarp.thread.id.x()\n"
    "  %place = getelementptr double, ptr %values, i32 %i\n"
    "  %x = load double, ptr %place\n"
    "  %y = call double @evaluate(double %x)\n"
    "  store double %y, ptr %place\n"
    "  ret void\n"
    "}\n";

static const anywarp_type one_double[] = {ANYWARP_TYPE_FLOAT64};
static const anywarp_prototype unary = {ANYWARP_TYPE_FLOAT64, one_double, 1};

static void need(anywarp_status status)
{
    if (status == ANYWARP_OK) return;
    fprintf(stderr, "%s\n", anywarp_last_error());
    exit(1);
}

static anywarp_source *source_of(anywarp_language language, const char *code)
{
    anywarp_source *source;
    need(anywarp_source_create(language, code, strlen(code), &source));
    return source;
}

// Horner's rule, followed by `rest`.
static anywarp_source *generate(const struct polynomial *p, anywarp_language language, const char *rest)
{
    char *ir;
    size_t size;
    FILE *out = open_memstream(&ir, &size);
    if (!out) abort();
    fputs("declare double @root(double)\n"
          "define double @evaluate(double %x) {\n"
          "  %sum0 = fadd double 0.0, 0.0\n", out);
    for (size_t i = 0; i < p->terms; i++) {
        uint64_t bits;
        memcpy(&bits, &p->coefficients[i], sizeof bits);
        fprintf(out, "  %%product%zu = fmul double %%sum%zu, %%x\n", i, i);
        fprintf(out, "  %%sum%zu = fadd double %%product%zu, 0x%016" PRIX64 "\n", i + 1, i, bits);
    }
    fprintf(out, "  %%y = call double @root(double %%sum%zu)\n  ret double %%y\n}\n%s", p->terms, rest);
    if (fclose(out)) abort();
    anywarp_source *source = source_of(language, ir);
    free(ir);
    return source;
}

static void run_as_kernel(anywarp_device *device, const struct polynomial *p)
{
    // The language's runtime: one function, written in CUDA for every target.
    anywarp_source *root = source_of(ANYWARP_LANGUAGE_CUDA,
                                     "extern \"C\" __device__ double root(double x) { return sqrt(x); }");
    anywarp_links *links;
    need(anywarp_links_create(&links));
    need(anywarp_links_add_runtime_function(links, "root", &unary, &(anywarp_definition){.source = root}, 1));

    const char *target;
    anywarp_module *module;
    need(anywarp_device_target(device, &target));
    need(anywarp_module_lookup(device, p, sizeof *p, links, &module));
    printf("%s for %s\n", module ? "found by its key" : "generated", target);
    if (!module) {
        anywarp_source *source = generate(p, ANYWARP_LANGUAGE_LLVM_IR, kernel_ir);
        need(anywarp_source_link(source, links));
        need(anywarp_source_set_key(source, p, sizeof *p));
        need(anywarp_module_load(device, source, &module));
        need(anywarp_release(source));
    }

    double values[POINTS] = {0, 1, 2, 3, 4};
    anywarp_kernel *map;
    anywarp_buffer *buffer;
    need(anywarp_module_kernel(module, "map", &map));
    need(anywarp_buffer_create(device, ANYWARP_TYPE_FLOAT64, sizeof values, &buffer));
    need(anywarp_buffer_write(buffer, 0, values, sizeof values));
    anywarp_launch launch = {.dimensions = 1, .grid = {1}, .block = {POINTS}};
    void *arguments[] = {&buffer};
    need(anywarp_kernel_launch(map, &launch, arguments, 1));
    need(anywarp_buffer_read(buffer, 0, values, sizeof values));

    printf("kernel:");
    for (int i = 0; i < POINTS; i++) printf(" %g", values[i]);
    printf("\n");
    const void *handles[] = {buffer, map, module, links, root};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) need(anywarp_release(handles[i]));
}

static void run_on_host(anywarp_device *device, const struct polynomial *p)
{
    anywarp_source *source = generate(p, ANYWARP_LANGUAGE_HOST_LLVM_IR, "");
    anywarp_source *root = source_of(ANYWARP_LANGUAGE_C, "double root(double x) { return __builtin_sqrt(x); }");
    anywarp_links *links;
    anywarp_module *module;
    anywarp_function address;
    need(anywarp_links_create(&links));
    need(anywarp_links_add_library(links, root));
    need(anywarp_source_link(source, links));
    need(anywarp_module_load(device, source, &module));
    need(anywarp_module_function(module, "evaluate", &unary, &address));

    double (*evaluate)(double) = (double (*)(double))address;
    printf("host:  ");
    for (int i = 0; i < POINTS; i++) printf(" %g", evaluate(i));
    printf("\n");
    const void *handles[] = {module, links, root, source};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) need(anywarp_release(handles[i]));
}

int main(int count, char **words)
{
    struct polynomial p = {.version = "polynomial 1", .terms = (size_t)count - 1};
    bool is_valid = p.terms >= 1 && p.terms <= MOST_TERMS;
    for (size_t i = 0; is_valid && i < p.terms; i++) {
        char *end;
        p.coefficients[i] = strtod(words[i + 1], &end);
        is_valid = end != words[i + 1] && !*end;
    }
    if (!is_valid) {
        fprintf(stderr, "usage: polynomial COEFFICIENT... (1 to %d, the highest power first)\n", MOST_TERMS);
        return 2;
    }

    anywarp_device *device;
    need(anywarp_device_open("cpu", NULL, &device));
    run_as_kernel(device, &p);
    run_on_host(device, &p);
    need(anywarp_device_close(device));
    need(anywarp_release(device));
}
