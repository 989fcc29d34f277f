find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
gpubench_library(storage)
target_link_libraries(gpubench_storage PRIVATE SQLiteCpp SQLite::SQLite3)
