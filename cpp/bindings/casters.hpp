// How the library's types cross into Python. Views never convert or copy: an array of another dtype
// or layout is refused. Arguments are read, and results built, while the GIL is held.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "address_space.hpp"
#include "gil.hpp"
#include "pvcore/pvcore.hpp"

namespace pvcore::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

template <class T>
using Exact = py::array_t<T, py::array::c_style>;
template <class T>
using Converted = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
bool is_exact(py::handle source) {
  return Exact<T>::check_(source) &&
         reinterpret_cast<std::uintptr_t>(py::reinterpret_borrow<py::array>(source).data()) %
                 alignof(T) ==
             0;
}

/// An array over the values of `container`, which it takes over.
template <class Container>
py::array own(Container container, std::vector<py::ssize_t> shape) {
  auto* const held = new Container(std::move(container));
  const py::capsule owner(held, [](void* pointer) { delete static_cast<Container*>(pointer); });
  return py::array(std::move(shape), held->data(), owner);
}

/// One field of each item.
template <class Item, class T>
std::vector<T> column(const std::vector<Item>& items, T Item::* field) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*field);
  return values;
}

inline std::string to_utf8(py::handle text) {
  Py_ssize_t size = 0;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {bytes, static_cast<std::size_t>(size)};
  }
  PyErr_Clear();
  throw py::value_error("labels and names must be text that UTF-8 can encode, not " +
                        py::repr(text).cast<std::string>());
}

inline py::str from_utf8(const std::string& bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "strict");
  if (text) return py::reinterpret_steal<py::str>(text);
  PyErr_Clear();
  throw py::value_error("a label or name is not valid UTF-8: " +
                        py::repr(py::bytes(bytes.substr(0, 80))).cast<std::string>());
}

void bind_blas(py::module_& module);
void bind_data(py::module_& module);
void bind_model(py::module_& module);
void bind_adaptation(py::module_& module);
void bind_metrics(py::module_& module);
void bind_gallery(py::module_& module);
void bind_stores(py::module_& module);
void bind_files(py::module_& module);
void bind_population(py::module_& module);
void bind_learners(py::module_& module);
void bind_reliability(py::module_& module);
void bind_verifier(py::module_& module);

}  // namespace pvcore::bindings

PYBIND11_MAKE_OPAQUE(pvcore::FeatureMap)

namespace pybind11::detail {

template <>
struct type_caster<pvcore::Samples> {
  PYBIND11_TYPE_CASTER(pvcore::Samples, const_name("Samples"));
  bool load(handle source, bool) { return view<double>(source) || view<float>(source); }

  template <class T>
  bool view(handle source) {
    if (!pvcore::bindings::is_exact<T>(source)) return false;
    const auto table = reinterpret_borrow<array>(source);
    if (table.ndim() != 2) return false;
    value = {static_cast<const T*>(table.data()), table.shape(0), table.shape(1)};
    return true;
  }
};

/// An array of any shape; an (n, 2) one for IndexPair. None is empty.
template <class T>
struct type_caster<pvcore::Span<T>> {
  PYBIND11_TYPE_CASTER(pvcore::Span<T>, const_name("Span"));
  bool load(handle source, bool) {
    constexpr bool kPairs = std::is_same_v<T, const pvcore::IndexPair>;
    using Scalar = std::conditional_t<kPairs, pvcore::Index, std::remove_const_t<T>>;
    if (source.is_none()) return true;
    if (!pvcore::bindings::is_exact<Scalar>(source)) return false;
    const auto values = reinterpret_borrow<array>(source);
    if (kPairs && (values.ndim() != 2 || values.shape(1) != 2)) return false;
    if (!std::is_const_v<T> && !values.writeable()) return false;
    value = {static_cast<T*>(const_cast<void*>(values.data())), values.size() / (kPairs ? 2 : 1)};
    return true;
  }
};

/// A struct of views, from a tuple of its fields.
template <class Struct, class... Fields>
struct fields_caster {
  PYBIND11_TYPE_CASTER(Struct, const_name("tuple"));
  bool load(handle source, bool) {
    make_caster<std::tuple<Fields...>> fields;
    if (!isinstance<tuple>(source) || !fields.load(source, false)) return false;
    value = std::apply([](auto... field) { return Struct{field...}; },
                       cast_op<std::tuple<Fields...>>(std::move(fields)));
    return true;
  }
};

using Codes = pvcore::Span<const pvcore::Index>;
template <>
struct type_caster<pvcore::Pairs>
    : fields_caster<pvcore::Pairs, pvcore::Samples, pvcore::Span<const pvcore::IndexPair>> {};
template <>
struct type_caster<pvcore::RetrievalLabels>
    : fields_caster<pvcore::RetrievalLabels, Codes, Codes, Codes, Codes, bool> {};

/// From n_threads, memory_mb, and whether signals interrupt the call.
template <>
struct type_caster<pvcore::Execution> {
  PYBIND11_TYPE_CASTER(pvcore::Execution, const_name("Execution"));
  bool load(handle source, bool) {
    if (!isinstance<tuple>(source)) return false;
    const auto fields = reinterpret_borrow<tuple>(source);
    value.n_threads = fields[0].cast<int>();
    value.memory_mb = fields[1].cast<double>();
    value.poll = pvcore::bindings::make_poll(fields[2].cast<bool>());
    pvcore::bindings::start_threads_within_limit(value);
    return true;
  }
};

/// From None, or a function that outlives the call.
template <>
struct type_caster<pvcore::ProgressCallback> {
  PYBIND11_TYPE_CASTER(pvcore::ProgressCallback, const_name("Callable"));
  bool load(handle source, bool) {
    if (source.is_none()) return true;
    value = [source](const pvcore::Progress& progress) {
      bool goes_on = true;
      pvcore::bindings::with_gil([&] { goes_on = source(progress).cast<bool>(); });
      return goes_on;
    };
    return isinstance<function>(source);
  }
};

template <class T>
struct vector_as_array {
  PYBIND11_TYPE_CASTER(std::vector<T>, const_name("ndarray"));
  bool load(handle source, bool) {
    const auto values = pvcore::bindings::Converted<T>::ensure(source);
    if (!values || values.ndim() != 1) return false;
    value.assign(values.data(), values.data() + values.size());
    return true;
  }
  static handle cast(std::vector<T> values, return_value_policy, handle) {
    const auto size = static_cast<ssize_t>(values.size());
    return pvcore::bindings::own(std::move(values), {size}).release();
  }
};
template <>
struct type_caster<std::vector<double>> : vector_as_array<double> {};
template <>
struct type_caster<std::vector<pvcore::Index>> : vector_as_array<pvcore::Index> {};

template <>
struct type_caster<std::vector<pvcore::IndexPair>> {
  PYBIND11_TYPE_CASTER(std::vector<pvcore::IndexPair>, const_name("ndarray"));
  static handle cast(const std::vector<pvcore::IndexPair>& pairs, return_value_policy, handle) {
    return array_t<pvcore::Index>({static_cast<ssize_t>(pairs.size()), ssize_t{2}},
                                  reinterpret_cast<const pvcore::Index*>(pairs.data()))
        .release();
  }
};

template <>
struct type_caster<pvcore::Matrix> {
  PYBIND11_TYPE_CASTER(pvcore::Matrix, const_name("ndarray"));
  bool load(handle source, bool) {
    const auto values = pvcore::bindings::Converted<double>::ensure(source);
    if (!values || values.ndim() != 2) return false;
    value = pvcore::Matrix(values.shape(0), values.shape(1));
    std::copy_n(values.data(), values.size(), value.data());
    return true;
  }
  static handle cast(const pvcore::Matrix& matrix, return_value_policy, handle) {
    return array_t<double>({matrix.rows(), matrix.cols()}, matrix.data()).release();
  }
};

template <>
struct type_caster<std::vector<std::string>> {
  PYBIND11_TYPE_CASTER(std::vector<std::string>, const_name("list[str]"));
  bool load(handle source, bool) {
    if (!isinstance<sequence>(source) || isinstance<str>(source)) return false;
    for (const handle text : source) value.push_back(pvcore::bindings::to_utf8(text));
    return true;
  }
  static handle cast(const std::vector<std::string>& texts, return_value_policy, handle) {
    list result;
    for (const std::string& text : texts) result.append(pvcore::bindings::from_utf8(text));
    return result.release();
  }
};

}  // namespace pybind11::detail
