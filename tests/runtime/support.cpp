// What the runtime's tests share.
#include "tests/runtime/support.h"

namespace {

constexpr sparsec_abi_level csr_levels[] = {{SPARSEC_DENSE, 0, SPARSEC_WHOLE, 1},
                                            {SPARSEC_COMPRESSED, 1, SPARSEC_WHOLE, 1}};
constexpr sparsec_abi_level coo_levels[] = {{SPARSEC_NONUNIQUE, 0, SPARSEC_WHOLE, 1},
                                            {SPARSEC_SINGLETON, 1, SPARSEC_WHOLE, 1}};
constexpr sparsec_abi_level two_four_levels[] = {{SPARSEC_DENSE, 0, SPARSEC_WHOLE, 1},
                                                 {SPARSEC_DENSE, 1, SPARSEC_QUOTIENT, 4},
                                                 {SPARSEC_TWO_OF_FOUR, 1, SPARSEC_REMAINDER, 4}};

void scale(void** arguments, int32_t block, int32_t, int32_t, int32_t) {
  int32_t *to = *static_cast<int32_t**>(arguments[0]), *from = *static_cast<int32_t**>(arguments[1]);
  to[block] = static_cast<int32_t>(from[block] * *static_cast<int64_t*>(arguments[2]));
}

void store(void** arguments, int32_t, int32_t, int32_t, int32_t) {
  **static_cast<int32_t**>(arguments[0]) = static_cast<int32_t>(*static_cast<int64_t*>(arguments[1]));
}

constexpr sparsec_abi_kernel kernels[] = {{"scale", 1, scale}, {"store", 1, store}};
constexpr sparsec_abi_variant variants[] = {{"cpu", SPARSEC_DEVICE_CPU, 1, 0, nullptr, 0, 2, kernels},
                                            {"sm_80", SPARSEC_DEVICE_SIM, 32, 0, nullptr, 0, 2, kernels},
                                            {"sm_80", SPARSEC_DEVICE_CUDA, 32, 0, "ptx", 1, 2, kernels},
                                            {"gfx942", SPARSEC_DEVICE_HIP, 64, 0, "elf", 2, 2, kernels}};

struct Described {
  explicit Described(const sparsec_tensor* tensor) {
    REQUIRE(sparsec_tensor_describe(tensor, &arrays, &bytes) == SPARSEC_OK);
  }
  sparsec_description arrays;
  sparsec_array_bytes bytes;
};

} // namespace

const sparsec_abi_type vector_type = {SPARSEC_I32, SPARSEC_I32, 1, 1, csr_levels};
const sparsec_abi_type csr_type = {SPARSEC_I32, SPARSEC_I32, 2, 2, csr_levels};
const sparsec_abi_type coo_type = {SPARSEC_I32, SPARSEC_I32, 2, 2, coo_levels};
const sparsec_abi_type two_four_type = {SPARSEC_I32, SPARSEC_I32, 2, 3, two_four_levels};
const sparsec_abi_module all_targets = {SPARSEC_ABI_VERSION, 4, variants};

Session::Session(sparsec_device device, sparsec_sim_options options, StandIn driver) {
  stand_in = std::move(driver);
  stand_in.kernels = {{"scale", scale}, {"store", store}};
  if (device == SPARSEC_DEVICE_SIM) sparsec_sim_create(&options, &context_);
  else sparsec_context_create(device, device == SPARSEC_DEVICE_HIP, &context_);
}

Session::~Session() {
  sparsec_context_destroy(context_);
  CHECK(stand_in.live_objects == 0);
  CHECK(stand_in.misuses == 0);
  CHECK(stand_in.current_depth == 0);
  CHECK(stand_in.hip_device == 0);
  CHECK(stand_in.hip_last_error == 0);
}

std::string Session::call(const std::vector<Argument>& arguments, const std::function<void()>& body,
                          const sparsec_abi_module& module) const {
  std::vector<sparsec_abi_parameter> parameters;
  std::vector<sparsec_tensor*> handles;
  for (const Argument& argument : arguments) {
    parameters.push_back({argument.name, argument.role, &argument.type});
    handles.push_back(argument.handle);
  }
  sparsec_abi_function function = {"f", static_cast<int64_t>(parameters.size()), parameters.data()};
  if (sparsec_abi_enter(context_, &module, &function, handles.data()) >= 0) body();
  std::string result = error(sparsec_abi_leave(context_));
  CHECK(sparsec_memory(context_).scratch == 0);
  return result;
}

void Session::launch_scale(void* to, const void* from, int64_t factor, int64_t count) const {
  void* arguments[] = {static_cast<void*>(&to), static_cast<void*>(&from), &factor};
  sparsec_abi_dispatch(context_, 0, count, 1, arguments);
}

void Session::launch_fault(const char* message) const {
  int32_t* word = sparsec_abi_fault_word(context_);
  int64_t code = sparsec_abi_fault_code(context_, message);
  void* arguments[] = {static_cast<void*>(&word), &code, &code};
  sparsec_abi_dispatch(context_, 1, 1, 1, arguments);
}

void* Session::scratch(const Ints& contents) const {
  auto count = static_cast<int64_t>(contents.size());
  void* pointer = sparsec_abi_alloc(context_, count, 4);
  sparsec_abi_fetch(context_, pointer, contents.data(), 4 * count);
  return pointer;
}

std::string Session::twice(sparsec_tensor* x, sparsec_tensor* y, const sparsec_abi_type& type) const {
  return call({{"x", SPARSEC_ROLE_IN, type, x}, {"y", SPARSEC_ROLE_OUT, type, y}}, [&] {
    int64_t sizes[] = {sparsec_abi_size(x, 0), sparsec_abi_size(x, 1)};
    sparsec_abi_shape(context_, y, sizes);
    if (!failed() && type.rank > 1) sparsec_abi_share(context_, y, x);
    if (!failed()) launch_scale(sparsec_abi_values(y), sparsec_abi_values(x), 2, sparsec_abi_count(x, type.rank - 1));
  });
}

sparsec_tensor* Session::empty() const {
  sparsec_tensor* tensor = nullptr;
  REQUIRE(error(sparsec_tensor_empty(context_, &tensor)) == "");
  return tensor;
}

sparsec_tensor* Session::vector(void* values, int64_t size) const {
  sparsec_tensor* tensor = nullptr;
  REQUIRE(error(sparsec_dense(context_, SPARSEC_I32, 1, &size, values, &tensor)) == "");
  return tensor;
}

sparsec_tensor* Session::csr(const Ints& positions, const Ints& coordinates, Ints& values) const {
  sparsec_tensor* tensor = nullptr;
  REQUIRE(error(sparsec_csr(context_, SPARSEC_I32, SPARSEC_I32, positions.size() - 1, 3, coordinates.size(),
                            positions.data(), coordinates.data(), values.data(), &tensor)) == "");
  return tensor;
}

int32_t* Session::upload(const Ints& contents) const {
  void* pointer = nullptr;
  REQUIRE(error(sparsec_allocate(context_, 4 * contents.size(), &pointer)) == "");
  REQUIRE(error(sparsec_copy(context_, pointer, contents.data(), 4 * contents.size())) == "");
  return static_cast<int32_t*>(pointer);
}

Ints Session::download(const void* pointer, size_t count) const {
  Ints contents(count);
  REQUIRE(error(sparsec_copy(context_, contents.data(), pointer, 4 * count)) == "");
  return contents;
}

Ints Session::values(const sparsec_tensor* tensor) const {
  Described it(tensor);
  return download(it.arrays.values, it.bytes.values / 4);
}

Ints Session::positions(const sparsec_tensor* tensor, int level) const {
  Described it(tensor);
  return download(it.arrays.levels[level].positions, it.bytes.positions[level] / 4);
}

Ints Session::coordinates(const sparsec_tensor* tensor, int level) const {
  Described it(tensor);
  return download(it.arrays.levels[level].coordinates, it.bytes.coordinates[level] / 4);
}

static void on(std::initializer_list<sparsec_device> devices, const std::function<void(Session&)>& test) {
  for (sparsec_device device : devices) {
    CAPTURE(device);
    Session session(device);
    REQUIRE(sparsec_context_device(session) == device);
    test(session);
  }
}

void on_every_device(const std::function<void(Session&)>& test) {
  on({SPARSEC_DEVICE_CPU, SPARSEC_DEVICE_SIM, SPARSEC_DEVICE_CUDA, SPARSEC_DEVICE_HIP}, test);
}

void on_both_gpus(const std::function<void(Session&)>& test) { on({SPARSEC_DEVICE_CUDA, SPARSEC_DEVICE_HIP}, test); }
