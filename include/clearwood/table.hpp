#pragma once

// Columnar tables in memory, and the schema of a model.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace clearwood {

/// The data type of a column. A date is stored as seconds since 1970-01-01 00:00:00.
enum class Kind : std::uint8_t { numeric, categorical, ordinal, date };

/// Returns the name of `kind`, such as "numeric".
[[nodiscard]] std::string_view name_of(Kind kind);

/// The missing value. Any NaN is treated as missing.
inline constexpr double blank = std::numeric_limits<double>::quiet_NaN();

/// The format of a column in the training file, which resolves ambiguous values in later files.
struct ValueFormat {
    char decimal = '.';         ///< Decimal mark.
    std::string date_format{};  ///< Format of a date column; otherwise empty.
    /// Unit of a numeric column, such as `%` or `kg`; empty for plain numbers. Unset if unknown, as in a version 1
    /// file.
    std::optional<std::string> unit = "";

    bool operator==(const ValueFormat&) const = default;
};

/// The values that the user declared to be missing in a column, such as -999.
struct MissingCodes {
    std::vector<std::string> strings{};  ///< The codes as given. They match the text of a cell, or a level.
    std::vector<double> numbers{};       ///< The finite numbers or, in a date column, Unix times that the codes denote.
    /// The inclusive bounds of each code such as `97 thru 99`. One of the two may be infinite.
    std::vector<std::pair<double, double>> ranges{};

    bool operator==(const MissingCodes&) const = default;
};

/// The metadata of a column.
struct Field {
    std::string name{};         ///< Column name.
    Kind kind = Kind::numeric;  ///< Data type.
    /// Category names, in declared order or else sorted. A level's code is its index.
    std::vector<std::string> levels{};
    ValueFormat notation{};        ///< Format in the source file.
    MissingCodes missing_codes{};  ///< Values that training, prediction and every export treat as missing.
    /// Set only during training, if every value is an integer: the trace then rounds thresholds down, as the model
    /// will.
    bool is_integer = false;

    /// Returns true if the column is categorical or ordinal.
    [[nodiscard]] bool has_levels() const { return kind == Kind::categorical || kind == Kind::ordinal; }

    bool operator==(const Field&) const = default;
};

/// A non-owning strided array. Integers are level codes, and a negative code is a missing value.
template <class T>
struct StridedView {
    const T* data = nullptr;    ///< The value of row 0.
    std::ptrdiff_t stride = 1;  ///< Distance between consecutive rows, in elements.

    /// Returns the raw element of `row`, without a bounds check.
    [[nodiscard]] const T& stored(std::size_t row) const { return data[static_cast<std::ptrdiff_t>(row) * stride]; }

    /// Returns the value of `row` as a double, or `blank` if it is missing.
    [[nodiscard]] double operator[](std::size_t row) const {
        const T value = stored(row);
        if constexpr (std::is_integral_v<T>) {
            return value < 0 ? blank : value;
        } else {
            return value;
        }
    }
};

/// An immutable column. Copies share the values.
class Column {
public:
    /// A column with levels holds 32-bit level codes; any other column holds doubles or floats.
    using Values = std::variant<StridedView<double>, StridedView<float>, StridedView<std::int32_t>>;

    /// Constructs a view of `row_count` elements of `values`, without copying them.
    /// @param owner Keeps the values alive. If it is null, they must outlive the column and its copies.
    /// @throws Error `usage` if the type of `values` does not match `field.kind`, or a level code is out of range.
    Column(Field field, Values values, std::size_t row_count, std::shared_ptr<const void> owner = {});

    /// Returns a numeric column called `name` that owns `values`. NaN is missing.
    static Column numeric(std::string name, std::vector<double> values);

    /// Returns a date column called `name` that owns `seconds`, in Unix time. NaN is missing.
    static Column date(std::string name, std::vector<double> seconds);

    /// Returns a categorical column called `name` whose levels are the distinct `strings`, sorted. An empty string is
    /// missing.
    static Column categorical(std::string name, std::span<const std::string> strings);

    /// Returns a column that owns `codes`, which are indices in `field.levels`. A negative code is missing.
    /// @throws Error `usage` if `field` is not categorical or ordinal, or a code is out of range.
    static Column coded(Field field, std::vector<std::int32_t> codes);

    /// Returns the column's metadata.
    [[nodiscard]] const Field& field() const { return *field_; }

    /// Returns a view of the raw values.
    [[nodiscard]] const Values& values() const { return values_; }

    /// Returns the number of rows.
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Returns the number, seconds or level code of `row`, or `blank` if it is missing. It dispatches on the type at
    /// each call, so a loop should visit `values()` once instead.
    [[nodiscard]] double operator[](std::size_t row) const {
        return std::visit([row](const auto& values) { return values[row]; }, values_);
    }

private:
    std::shared_ptr<const Field> field_;
    Values values_;
    std::size_t size_;
    std::shared_ptr<const void> owner_;
};

class NameIndex;

/// Columns of equal length with distinct names.
class Table {
public:
    /// Constructs a table with no rows and no columns.
    Table() = default;

    /// Constructs a table of `columns`.
    /// @param row_count The number of rows if `columns` is empty; otherwise ignored.
    /// @throws Error `usage` if the columns differ in length; `data` if a name is duplicated or a size limit is
    ///     exceeded.
    explicit Table(std::vector<Column> columns, std::size_t row_count = 0);

    /// Returns the number of rows.
    [[nodiscard]] std::size_t rows() const { return row_count_; }

    /// Returns the columns, in order.
    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

    /// Returns the index of the column called `name`, or nullopt. The match is exact up to Unicode normalization, or
    /// else case-insensitive if that is unique.
    [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

    /// Returns the column called `name`, matched as by `find`.
    /// @throws Error `data`, suggesting the closest name, if there is no such column.
    [[nodiscard]] const Column& column(std::string_view name) const;

private:
    std::vector<Column> columns_;
    std::size_t row_count_ = 0;
    std::shared_ptr<const NameIndex> name_index_;
};

/// The columns that a model was trained on.
struct Schema {
    std::vector<Field> inputs{};  ///< The features. Tests, terms and conditions index this vector.
    Field target{};               ///< Its levels are the classes; it has none in regression.
    /// The name of every input column given to training, in order, including those that it dropped. Empty if they are
    /// the names of `inputs`.
    std::vector<std::string> feature_names{};
    /// False if the training data had no column names, as an array has none, so that columns are matched by position.
    bool has_feature_names = true;
    /// The NumPy type of the class labels, such as `int64` or `str`. If empty, it is inferred from the class names.
    std::string label_type{};
    std::string weight_column{};  ///< `Extras::weight` in training.
    std::string group_column{};   ///< `Extras::group` in training.
    std::string time_column{};    ///< `Options::time_column` in training.

    /// Returns true for classification and false for regression.
    [[nodiscard]] bool classifies() const { return target.has_levels(); }

    /// Returns the number of classes, which is 0 in regression.
    [[nodiscard]] std::size_t classes() const { return target.levels.size(); }

    bool operator==(const Schema&) const = default;
};

}  // namespace clearwood
