#include "tests/bench/opencl.h"

#ifdef BENCH_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/file.h"

// clang-format off
#define API(F) \
    F(clGetPlatformIDs) F(clGetPlatformInfo) F(clGetDeviceIDs) F(clCreateContext) \
    F(clCreateCommandQueue) F(clCreateProgramWithSource) F(clBuildProgram) F(clCreateKernel) \
    F(clGetKernelInfo) F(clCreateBuffer) F(clSetKernelArg) F(clEnqueueNDRangeKernel) F(clFinish) \
    F(clReleaseMemObject) F(clReleaseKernel)
// clang-format on

struct Peer {
#define POINTER(function) __typeof__(function) *(function);
    API(POINTER)
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffers[MAX_ARGUMENTS];
    size_t buffer_count, global[2], local[2];
};

static const struct {
    const char *library, *platform, *threads_variable;
} kinds[] = {
    [PEER_POCL] = {"libOpenCL.so.1", "Portable Computing Language", "POCL_MAX_PTHREAD_COUNT"},
    [PEER_INTEL] = {"libOpenCL.so.1", "Intel(R) OpenCL", "DPCPP_CPU_NUM_CUS"},
    [PEER_OCLGRIND] = {"/usr/lib/oclgrind/liboclgrind-rt.so", "Oclgrind", "OCLGRIND_NUM_THREADS"},
};

static void require(cl_int status, const char *step) {
    if (status != CL_SUCCESS)
        errx(STATUS_BAD_INPUT, "OpenCL error %d while %s", status, step);
}

static cl_device_id find_device(const Peer *peer, const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    peer->clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
    for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++) {
        char name[256] = "";
        cl_device_id device;
        peer->clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strcmp(name, wanted) == 0 &&
            peer->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    return NULL;
}

static void compile(Peer *peer, cl_device_id device) {
    const char *path = "tests/bench/kernels/peers.cl";
    char *source;
    size_t size;
    Error error;
    if (!file_read(path, 1 << 20, &source, &size, &error))
        errx(error.status, "%s", error.message);

    cl_int status;
    peer->context = peer->clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "making a context");
    peer->queue = peer->clCreateCommandQueue(peer->context, device, 0, &status);
    require(status, "making a queue");
    peer->program =
        peer->clCreateProgramWithSource(peer->context, 1, (const char **)&source, &size, &status);
    require(status, "making a program");
    require(peer->clBuildProgram(peer->program, 1, &device, "", NULL, NULL), "compiling");
    free(source);
}

Peer *peer_open(PeerKind kind, unsigned threads, Error *error) {
    static Peer peers[COUNT_OF(kinds)];
    Peer *peer = &peers[kind];
    if (threads) {
        char text[16];
        snprintf(text, sizeof text, "%u", threads);
        setenv(kinds[kind].threads_variable, text, true);
    }
    // They export the same names, and each may bring its own LLVM.
    void *library = dlopen(kinds[kind].library, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error, STATUS_UNAVAILABLE, "%s", dlerror());
        return NULL;
    }
#define LOAD(function) peer->function = dlsym(library, #function);
    API(LOAD)
    cl_device_id device = find_device(peer, kinds[kind].platform);
    if (!device) {
        error_set(error, STATUS_UNAVAILABLE, "no OpenCL platform is %s", kinds[kind].platform);
        return NULL;
    }
    compile(peer, device);
    return peer;
}

void peer_load(Peer *peer, const char *name, const Job *job, const uint32_t workgroup[3]) {
    cl_int status;
    peer->kernel = peer->clCreateKernel(peer->program, name, &status);
    require(status, "making a kernel");
    cl_uint count;
    require(peer->clGetKernelInfo(peer->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
            "counting arguments");
    for (cl_uint i = 0; i < count; i++) {
        if (job->sizes[i]) {
            // The peers compute in the host's memory itself. If not, the check of results fails.
            cl_mem *buffer = &peer->buffers[peer->buffer_count++];
            *buffer = peer->clCreateBuffer(peer->context, CL_MEM_USE_HOST_PTR, job->sizes[i],
                                           job->arguments[i].buffer, &status);
            require(status, "making a buffer");
            status = peer->clSetKernelArg(peer->kernel, i, sizeof(cl_mem), buffer);
        } else {
            status = peer->clSetKernelArg(peer->kernel, i, sizeof(cl_uint), &job->arguments[i]);
        }
        require(status, "setting an argument");
    }
    for (size_t i = 0; i < COUNT_OF(job->grid); i++) {
        peer->local[i] = workgroup[i];
        peer->global[i] = peer->local[i] * job->grid[i];
    }
}

void peer_run(Peer *peer) {
    require(peer->clEnqueueNDRangeKernel(peer->queue, peer->kernel, COUNT_OF(peer->global), NULL,
                                         peer->global, peer->local, 0, NULL, NULL),
            "launching");
    require(peer->clFinish(peer->queue), "running");
}

void peer_unload(Peer *peer) {
    peer->clReleaseKernel(peer->kernel);
    while (peer->buffer_count)
        peer->clReleaseMemObject(peer->buffers[--peer->buffer_count]);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

Peer *peer_open(PeerKind kind, unsigned threads, Error *error) {
    error_set(error, STATUS_UNAVAILABLE, "built without OpenCL's headers");
    return NULL;
}

void peer_load(Peer *peer, const char *name, const Job *job, const uint32_t workgroup[3]) {}
void peer_run(Peer *peer) {}
void peer_unload(Peer *peer) {}
#endif
