// NVIDIA and AMD GPUs as devices, through their drivers, which are opened at run time.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/driver.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FIELD(field, symbol, parameters) int(*field) parameters;
#define COMMON_FIELD(field, cuda, hip, parameters) FIELD(field, cuda, parameters)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct Driver {
  SPARSEC_DRIVER_COMMON(COMMON_FIELD)
  SPARSEC_DRIVER_CUDA(FIELD)
  SPARSEC_DRIVER_HIP(FIELD)
  const char* (*hip_error_string)(int);
} Driver;

typedef struct Module {
  struct Module* next;
  const void* image;
  int64_t fingerprint;
  void* handle;
  void* functions[];
} Module;

typedef struct Gpu {
  Driver driver;
  bool is_cuda;
  int ordinal, device;
  int capability;    // of an NVIDIA GPU: 90 for sm_90
  int device_memory; // the driver's number for that type of memory
  void* primary;     // CUDA's context
  bool bound;
  int callers_device; // HIP's current device, while this one is bound
  void* own_stream;
  void* fault_word;
  Module *modules, *current;
} Gpu;

static Gpu* gpu_of(const sparsec_context* context) { return context->state; }
static const Driver* driver_of(const sparsec_context* context) { return &gpu_of(context)->driver; }
static const char* vendor(const Gpu* gpu) { return gpu->is_cuda ? "CUDA" : "HIP"; }

static const char* error_string(const Gpu* gpu, int result) {
  const char* text = NULL;
  if (gpu->is_cuda) gpu->driver.cuda_error_string(result, &text);
  else text = gpu->driver.hip_error_string(result);
  return text ? text : "unknown error";
}

/// HIP keeps its last error for the program's other code to find, even one that was expected here.
static void forget_error(const Gpu* gpu) {
  if (!gpu->is_cuda) gpu->driver.hip_clear_error();
}

static bool check(sparsec_context* context, int result, const char* action) {
  if (result == 0) return true;
  const Gpu* gpu = gpu_of(context);
  forget_error(gpu);
  return sparsec_raise(context, result == DRIVER_OUT_OF_MEMORY ? SPARSEC_OUT_OF_MEMORY : SPARSEC_DEVICE_ERROR,
                       "%s could not %s: %s (error %d)", vendor(gpu), action, error_string(gpu, result), result);
}

static void bind(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  int result = gpu->is_cuda ? gpu->driver.cuda_push(gpu->primary) : gpu->driver.hip_get_device(&gpu->callers_device);
  if (!gpu->is_cuda && result == 0) result = gpu->driver.hip_set_device(gpu->ordinal);
  gpu->bound = check(context, result, "make the device current");
}

static void unbind(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  void* popped = NULL;
  if (gpu->bound && gpu->is_cuda) gpu->driver.cuda_pop(&popped);
  if (gpu->bound && !gpu->is_cuda) gpu->driver.hip_set_device(gpu->callers_device);
  gpu->bound = false;
}

static void* allocate(sparsec_context* context, size_t bytes) {
  const Driver* driver = driver_of(context);
  void* pointer = NULL;
  int mode = DRIVER_CAPTURE_RELAXED; // any other would make an allocation spoil a graph that is being captured
  driver->exchange_capture_mode(&mode);
  int result = driver->allocate(&pointer, bytes ? bytes : 1);
  driver->exchange_capture_mode(&mode);
  if (result == DRIVER_OUT_OF_MEMORY) forget_error(gpu_of(context));
  else check(context, result, "allocate memory");
  return result == 0 ? pointer : NULL;
}

static void release(sparsec_context* context, void* pointer) {
  check(context, driver_of(context)->release(pointer), "free memory");
}

static bool holds(sparsec_context* context, const void* pointer) {
  const Gpu* gpu = gpu_of(context);
  int type = -1, ordinal = -1;
  if (gpu->driver.pointer_attribute(&type, DRIVER_POINTER_MEMORY_TYPE, (void*)pointer) ||
      gpu->driver.pointer_attribute(&ordinal, DRIVER_POINTER_DEVICE_ORDINAL, (void*)pointer))
    forget_error(gpu); // the driver does not know ordinary host memory
  return type == gpu->device_memory && ordinal == gpu->ordinal;
}

static void copy(sparsec_context* context, void* to, const void* from, size_t bytes) {
  const Gpu* gpu = gpu_of(context);
  int result = gpu->is_cuda ? gpu->driver.cuda_copy(to, from, bytes, context->stream)
                            : gpu->driver.hip_copy(to, from, bytes, HIP_COPY_ANY_DIRECTION, context->stream);
  check(context, result, "copy memory");
}

static void fill(sparsec_context* context, void* to, uint8_t byte, size_t bytes) {
  check(context, driver_of(context)->fill(to, byte, bytes, context->stream), "fill memory");
}

static void wait_for_stream(sparsec_context* context) {
  check(context, driver_of(context)->stream_synchronize(context->stream), "finish its work");
}

static bool is_capturing(sparsec_context* context) {
  int status = 0;
  return driver_of(context)->stream_is_capturing(context->stream, &status) == 0 && status != 0;
}

/// PTX runs on its own architecture and later ones, unless a suffix as in sm_90a ties it to one.
static int fit(const sparsec_context* context, const sparsec_abi_variant* variant) {
  const Gpu* gpu = gpu_of(context);
  if (!gpu->is_cuda) return strcmp(variant->target, context->target) == 0;
  if (strncmp(variant->target, "sm_", 3) != 0) return 0;
  char* suffix = NULL;
  int capability = (int)strtol(variant->target + 3, &suffix, 10);
  bool is_cubin = variant->image && strncmp(variant->image, "\177ELF", 4) == 0;
  if (capability > gpu->capability || (*suffix && capability != gpu->capability)) return 0;
  if (is_cubin && capability / 10 != gpu->capability / 10) return 0;
  return 2 * capability + (*suffix != 0);
}

static bool load_image(sparsec_context* context, const sparsec_abi_variant* variant, void** handle) {
  const Gpu* gpu = gpu_of(context);
  char log[1024] = "";
  int options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES};
  void* values[] = {log, (void*)(sizeof log - 1)}; // NOLINT(performance-no-int-to-ptr): the driver wants the size so
  int result = gpu->driver.module_load(handle, variant->image, gpu->is_cuda ? 2 : 0, options, values);
  if (result == 0) return true;
  forget_error(gpu);
  return sparsec_raise(context, SPARSEC_DEVICE_ERROR, "%s could not load the %s code of %s: %s (error %d)%s%s",
                       vendor(gpu), variant->target, context->call.function->name, error_string(gpu, result), result,
                       *log ? ": " : "", log);
}

static Module* new_module(sparsec_context* context, const sparsec_abi_variant* variant) {
  const Driver* driver = driver_of(context);
  Module* module = sparsec_new(context, sizeof(Module) + variant->kernel_count * sizeof(void*));
  if (module && load_image(context, variant, &module->handle)) {
    for (int64_t k = 0; k < variant->kernel_count; ++k)
      check(context, driver->module_function(&module->functions[k], module->handle, variant->kernels[k].name),
            "find a kernel in its module");
    module->image = variant->image;
    module->fingerprint = variant->fingerprint;
    if (context->status == SPARSEC_OK) return module;
    driver->module_unload(module->handle);
  }
  free(module);
  return NULL;
}

static void load(sparsec_context* context, const sparsec_abi_variant* variant) {
  Gpu* gpu = gpu_of(context);
  if (variant->kernel_count == 0) return;
  for (gpu->current = gpu->modules; gpu->current; gpu->current = gpu->current->next)
    if (gpu->current->image == variant->image && gpu->current->fingerprint == variant->fingerprint) return;
  gpu->current = new_module(context, variant);
  if (!gpu->current) return;
  gpu->current->next = gpu->modules;
  gpu->modules = gpu->current;
}

static void launch(sparsec_context* context, const Launch* grid) {
  const Gpu* gpu = gpu_of(context);
  const sparsec_abi_kernel* kernel = &grid->variant->kernels[grid->kernel];
  int result = gpu->driver.launch(gpu->current->functions[grid->kernel], grid->blocks, grid->slices, 1,
                                  (unsigned)kernel->threads, 1, 1, 0, context->stream, grid->arguments, NULL);
  if (result == 0) return;
  char action[256];
  snprintf(action, sizeof action, "launch %s", kernel->name);
  check(context, result, action);
}

static void close_gpu(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  if (gpu->own_stream) {
    bind(context);
    while (gpu->modules) {
      Module* module = gpu->modules;
      gpu->modules = module->next;
      gpu->driver.module_unload(module->handle);
      free(module);
    }
    if (gpu->fault_word) gpu->driver.host_release(gpu->fault_word);
    gpu->driver.stream_destroy(gpu->own_stream);
    unbind(context);
  }
  if (gpu->primary) gpu->driver.cuda_release(gpu->device);
  free(gpu);
}

#define GPU_FUNCTIONS                                                                                                  \
  .allocate = allocate, .release = release, .holds = holds, .copy = copy, .fill = fill, .fit = fit, .launch = launch,  \
  .close = close_gpu, .bind = bind, .unbind = unbind, .load = load, .wait = wait_for_stream,                           \
  .is_capturing = is_capturing

static const Device cuda_device = {.kind = SPARSEC_DEVICE_CUDA, GPU_FUNCTIONS};
static const Device hip_device = {.kind = SPARSEC_DEVICE_HIP, GPU_FUNCTIONS};

typedef struct Symbol {
  const char* name;
  size_t offset; // in a Driver
} Symbol;

#define SYMBOL(field, symbol, parameters) {#symbol, offsetof(Driver, field)},
#define CUDA_SYMBOL(field, cuda, hip, parameters) SYMBOL(field, cuda, parameters)
#define HIP_SYMBOL(field, cuda, hip, parameters) SYMBOL(field, hip, parameters)

static const Symbol cuda_symbols[] = {SPARSEC_DRIVER_COMMON(CUDA_SYMBOL) SPARSEC_DRIVER_CUDA(SYMBOL){NULL}};
static const Symbol hip_symbols[] = {SPARSEC_DRIVER_COMMON(HIP_SYMBOL) SPARSEC_DRIVER_HIP(SYMBOL)
                                         SYMBOL(hip_error_string, hipGetErrorString, ()){NULL}};
static const char* const cuda_libraries[] = {"libcuda.so.1", NULL};
static const char* const hip_libraries[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                            "libamdhip64.so", NULL};

static bool open_driver(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  void* library = NULL;
  // A driver has threads of its own, so it must stay loaded.
  for (const char* const* name = gpu->is_cuda ? cuda_libraries : hip_libraries; *name && !library; ++name)
    library = dlopen(*name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return sparsec_raise(context, SPARSEC_NO_DEVICE, "no %s driver: %s", vendor(gpu), dlerror());
  for (const Symbol* symbol = gpu->is_cuda ? cuda_symbols : hip_symbols; symbol->name; ++symbol) {
    void* address = dlsym(library, symbol->name);
    if (!address)
      sparsec_raise(context, SPARSEC_NO_DEVICE, "the %s driver is too old: it lacks %s", vendor(gpu), symbol->name);
    memcpy((char*)&gpu->driver + symbol->offset, (const void*)&address, sizeof address);
  }
  dlclose(library);
  return context->status == SPARSEC_OK;
}

static bool find_device(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  int count = 0, result = gpu->driver.init(0);
  if (result == 0) result = gpu->driver.device_count(&count);
  if (result != 0)
    return sparsec_raise(context, SPARSEC_NO_DEVICE, "no %s GPU: %s (error %d)", vendor(gpu), error_string(gpu, result),
                         result);
  if (gpu->ordinal < 0 || gpu->ordinal >= count)
    return sparsec_raise(context, SPARSEC_NO_DEVICE, "no %s GPU with number %d: the driver finds %d", vendor(gpu),
                         gpu->ordinal, count);
  return check(context, gpu->driver.device_get(&gpu->device, gpu->ordinal), "open the device") &&
         check(context, gpu->driver.device_name(context->name, sizeof context->name, gpu->device), "name the device");
}

static bool query(sparsec_context* context, int attribute, int* value) {
  return check(context, driver_of(context)->device_attribute(value, attribute, gpu_of(context)->device),
               "describe the device");
}

static bool open_cuda(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  int major = 0, minor = 0;
  if (!query(context, CUDA_PROCESSORS, &context->processors) || !query(context, CUDA_CAPABILITY_MAJOR, &major) ||
      !query(context, CUDA_CAPABILITY_MINOR, &minor))
    return false;
  gpu->capability = 10 * major + minor;
  gpu->device_memory = DRIVER_MEMORY_DEVICE;
  snprintf(context->target, sizeof context->target, "sm_%d", gpu->capability);
  return check(context, gpu->driver.cuda_retain(&gpu->primary, gpu->device), "create its context");
}

static bool open_hip(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  int version = 0;
  _Alignas(8) char properties[4 * HIP_PROPERTIES_BYTES] = "";
  if (!query(context, HIP_PROCESSORS, &context->processors) ||
      !check(context, gpu->driver.hip_version(&version), "tell its version") ||
      !check(context, gpu->driver.hip_properties(properties, gpu->ordinal), "describe the device"))
    return false;
  gpu->device_memory = version >= HIP_6_VERSION ? DRIVER_MEMORY_DEVICE : HIP_5_MEMORY_DEVICE;
  const char* architecture = properties + HIP_PROPERTIES_ARCHITECTURE; // such as "gfx942:sramecc+:xnack-"
  snprintf(context->target, sizeof context->target, "%.*s", (int)strcspn(architecture, ":"), architecture);
  return true;
}

/// Kernels write the word in host memory, so that reading it after a wait costs no copy.
static void map_fault_word(sparsec_context* context) {
  Gpu* gpu = gpu_of(context);
  void* mapped = NULL;
  unsigned flags = DRIVER_HOST_PORTABLE | DRIVER_HOST_MAPPED;
  if (!check(context, gpu->driver.host_allocate(&gpu->fault_word, sizeof(int32_t), flags), "allocate host memory") ||
      !check(context, gpu->driver.host_device_pointer(&mapped, gpu->fault_word, 0), "map host memory"))
    return;
  context->device_fault_word = mapped;
  context->fault_word = gpu->fault_word;
  *context->fault_word = 0;
}

void sparsec_open_gpu(sparsec_context* context, sparsec_device kind, int ordinal) {
  Gpu* gpu = context->state = sparsec_new(context, sizeof(Gpu));
  if (!gpu) return;
  gpu->is_cuda = kind == SPARSEC_DEVICE_CUDA;
  gpu->ordinal = ordinal;
  context->device = gpu->is_cuda ? &cuda_device : &hip_device;
  if (!open_driver(context) || !find_device(context) || !(gpu->is_cuda ? open_cuda(context) : open_hip(context)))
    return;
  bind(context);
  // With no flags the stream keeps order with the default one, which is where a simple program fills its arrays.
  if (gpu->bound && check(context, gpu->driver.stream_create(&gpu->own_stream, 0), "create a stream"))
    map_fault_word(context);
  context->stream = gpu->own_stream;
  unbind(context);
}
