// A prepared statement that takes and gives this project's types. Private to this folder.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "proto/common/error.h"

namespace gpubench::storage {

// Bytes to bind as a BLOB, which stay where they are until the statement has run.
struct Bytes {
  std::string_view view;
};

class Query {
 public:
  Query(SQLite::Database& db, const char* sql) : statement_(db, sql) {}

  // Starts over with these values for ?1, ?2 and so on. An empty optional is NULL, and a message is
  // serialized.
  template <typename... Values>
  Query& With(const Values&... values) {
    statement_.reset();
    int index = 0;
    (Bind(++index, values), ...);
    return *this;
  }

  // Moves to the next row; false when there is none.
  bool Next() { return statement_.executeStep(); }
  // For a statement that gives no rows. Returns how many it changed.
  int Run() { return statement_.exec(); }

  std::int64_t Int(int column) { return statement_.getColumn(column).getInt64(); }
  double Real(int column) { return statement_.getColumn(column).getDouble(); }
  // Of a TEXT or a BLOB; empty for NULL.
  std::string Text(int column) { return statement_.getColumn(column).getString(); }

  template <typename Message>
  Message Parse(int column) {
    Message message;
    const SQLite::Column bytes = statement_.getColumn(column);
    const void* data = bytes.getBlob();
    if (!message.ParseFromArray(data, bytes.getBytes())) {
      throw Error(Code::kInternal, "A stored {} is damaged.", message.GetTypeName());
    }
    return message;
  }

 private:
  template <typename T>
  void Bind(int index, const std::optional<T>& value) {
    value ? Bind(index, *value) : statement_.bind(index);
  }

  template <typename T>
  void Bind(int index, const T& value) {
    if constexpr (std::is_base_of_v<google::protobuf::MessageLite, T>) {
      const std::string bytes = value.SerializeAsString();
      statement_.bind(index, bytes.data(), static_cast<int>(bytes.size()));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      // A null pointer would bind NULL.
      statement_.bindNoCopy(index, value.view.empty() ? "" : value.view.data(),
                            static_cast<int>(value.view.size()));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      statement_.bind(index, static_cast<std::int64_t>(value));
    } else {
      statement_.bind(index, value);
    }
  }

  SQLite::Statement statement_;
};

}  // namespace gpubench::storage
