// Faults, the time limit, and cancelling from a signal handler.

#define _XOPEN_SOURCE 700
#include "check.h"

#include <signal.h>
#include <sys/time.h>

static const char *const code =
    "__global__ void spin(volatile int *stop) { assert(stop); while (!*stop) {} }";

static anywarp_device *device;

static void cancel(int signal)
{
    (void)signal;
    anywarp_device_cancel(device);
}

static void expect_to_be_stopped(void)
{
    anywarp_kernel *spin = kernel_of(load(device, source_of(ANYWARP_LANGUAGE_CUDA, code)), "spin");
    anywarp_buffer *stop = ints(device, 1);
    FAILS(anywarp_kernel_launch(spin, &one_thread, (void *[]){&stop}, 1), CANCELLED, "");
}

int main(void)
{
    anywarp_options *options;
    OK(anywarp_options_create(&options));
    FAILS(anywarp_options_set_time_limit(options, -1), INVALID_ARGUMENT, "above 0");
    OK(anywarp_options_set_time_limit(options, 0.05));
    device = open_cpu(options);
    expect_to_be_stopped();

    device = open_cpu(NULL);
    anywarp_kernel *spin = kernel_of(load(device, source_of(ANYWARP_LANGUAGE_CUDA, code)), "spin");
    anywarp_buffer *null = NULL;
    FAILS(anywarp_kernel_launch(spin, &one_thread, (void *[]){&null}, 1), FAULT, "source.cu:1");

    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = cancel}, NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
    expect_to_be_stopped();
    // The handler now interrupts changes to the list of devices.
    for (int i = 0; i < 100; i++) OK(anywarp_release(open_cpu(NULL)));
}
