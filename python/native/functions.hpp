// C++ functions as Python's, with arguments by position or by name.

#pragma once

#include <fmt/core.h>

#include <array>
#include <functional>
#include <limits>
#include <stdexcept>
#include <vector>

#include "native/object.hpp"

namespace dagcast::python {

/// Becomes Python's TypeError, as std::out_of_range becomes its IndexError and any other exception its RuntimeError.
class ArgumentError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A named set of functions, which becomes an object with those methods.
class Functions {
 public:
  Functions();

  /// A parameter that is a std::optional may be None or left out.
  template <class Result, class... Parameters>
  void add(const char* name, const std::array<const char*, sizeof...(Parameters)>& parameters,
           std::function<Result(Parameters...)> body) {
    static_assert(sizeof...(Parameters) <= kMostParameters);
    add_untyped(name, {parameters.begin(), parameters.end()}, [=](const Arguments& arguments) {
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        if constexpr (std::is_void_v<Result>) {
          body(Argument<Parameters>::read(arguments[Index], parameters[Index])...);
          return Object();
        } else {
          return to_python(body(Argument<Parameters>::read(arguments[Index], parameters[Index])...));
        }
      }
      (std::index_sequence_for<Parameters...>());
    });
  }

  void set(const char* name, const Object& value);
  /// By name.
  const Object& members() const { return members_; }
  Object as_object(const char* class_name);

 private:
  static constexpr std::size_t kMostParameters = 3;
  /// Null where one is left out.
  using Arguments = std::array<PyObject*, kMostParameters>;
  struct Function;

  template <class Value>
  struct Argument {
    static Value read(PyObject* object, const char* name) {
      if (object == nullptr) throw ArgumentError(fmt::format("'{}' is missing", name));
      if constexpr (std::same_as<Value, Object>) {
        return Object::borrow(object);
      } else {
        if (const std::optional<Value> number = to_number<Value>(object)) return *number;
        throw ArgumentError(fmt::format("'{}' is {:.80}, not {}", name, describe_value(object), wanted()));
      }
    }
    static std::string wanted() {
      using Limits = std::numeric_limits<Value>;
      if (std::same_as<Value, bool>) return "True or False";
      return Limits::is_integer ? fmt::format("a whole number from {} to {}", Limits::min(), Limits::max())
                                : "a number";
    }
  };
  template <class Value>
  struct Argument<std::optional<Value>> {
    static std::optional<Value> read(PyObject* object, const char* name) {
      if (object == nullptr || object == Py_None) return std::nullopt;
      return Argument<Value>::read(object, name);
    }
  };

  void add_untyped(const char* name, std::vector<const char*> parameters, std::function<Object(const Arguments&)> body);

  Object members_;
};

}  // namespace dagcast::python
