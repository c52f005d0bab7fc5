// Reads files that span many text windows, and compares the tables with the values that were written.

#include "core/format.hpp"
#include "core/limits.hpp"
#include "core/parallel.hpp"
#include "read/format_table.hpp"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <random>

namespace clearwood {
namespace {

/// A temporary gzip file, which the destructor deletes.
struct TempGzipFile {
    explicit TempGzipFile(std::string_view text) {
        gzFile file = gzdopen(mkstemp(path.data()), "wb3");
        gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
        gzclose(file);
    }
    TempGzipFile(const TempGzipFile&) = delete;
    TempGzipFile& operator=(const TempGzipFile&) = delete;
    ~TempGzipFile() { unlink(path.c_str()); }

    std::string path = testing::TempDir() + "clearwood-XXXXXX";
};

std::string repeat_string(std::string_view text, std::size_t count) {
    std::string result;
    for (std::size_t index = 0; index < count; ++index) {
        result += text;
    }
    return result;
}

std::string get_error_message(const std::function<void()>& function) {
    try {
        function();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

/// A CSV file with numbers of varying length, and strings that contain delimiters, quotes and line terminators.
struct GeneratedCsv {
    explicit GeneratedCsv(std::size_t row_count) {
        std::mt19937 rng(1);
        const auto make_digits = [&](std::size_t count) {
            std::string text;
            while (text.size() < count) {
                text += static_cast<char>('0' + rng() % 10);
            }
            return text;
        };
        for (std::size_t row = 0; row < row_count; ++row) {
            std::string number = std::string(rng() % 2, '-') + std::to_string(std::stoll(make_digits(1 + rng() % 9)));
            number += rng() % 3 == 0 ? "" : "." + make_digits(rng() % (row % 2 == 0 ? 6 : 20));
            number += rng() % 20 == 0 ? format_text("e-{}", rng() % 330) : "";
            std::string text = "<";
            std::string field = "\"<";
            for (std::size_t length = rng() % 9; length > 0; --length) {
                text += "ab,\n\""[rng() % 5];
                field.append(text.back() == '"' ? 2 : 1, text.back());
            }
            numbers.push_back(std::strtod(number.c_str(), nullptr));
            strings.push_back(text + ">");
            contents += format_text("{},{},{}>\"{}", row, number, field, rng() % 2 == 0 ? "\n" : "\r\n");
        }
    }

    void expect_rows_match(const Table& table, std::size_t first_row) const {
        const Column& number_column = table.column("number");
        const Column& text_column = table.column("text");
        for (std::size_t row = 0; row < table.rows(); ++row) {
            ASSERT_EQ(number_column[row], numbers.at(first_row + row));
            ASSERT_EQ(text_column.field().levels.at(static_cast<std::size_t>(text_column[row])),
                      strings.at(first_row + row));
        }
    }

    std::string contents = "id,number,text\n";
    std::vector<double> numbers;
    std::vector<std::string> strings;
};

TEST(Read, RoundTripsValuesSeriallyAndInParallel) {
    const GeneratedCsv csv(100'000);
    const TempGzipFile gzip_file(csv.contents);
    for (const int thread_count : {1, 0}) {
        const ThreadLimit thread_limit(thread_count);
        const Table table = thread_count == 1 ? read_text(csv.contents, "f") : read(gzip_file.path);
        ASSERT_EQ(table.rows(), csv.numbers.size());
        csv.expect_rows_match(table, 0);
    }
}

TEST(Read, BatchesPreserveEveryRowInOrder) {
    const GeneratedCsv csv(100'000);
    const TempGzipFile gzip_file(csv.contents);
    const ReadOptions options{.known = {{.name = "text", .kind = Kind::categorical}, {.name = "number"}}};
    std::size_t row_count = 0;
    std::size_t batch_count = 0;
    read_batches(gzip_file.path, options, std::vector<std::string>{"ID"}, [&](const Batch& batch) {
        csv.expect_rows_match(batch.table, row_count);
        ASSERT_EQ(batch.kept.at(0).size(), batch.table.rows());
        for (const std::string& id : batch.kept[0]) {
            ASSERT_EQ(id, std::to_string(row_count++));
        }
        ++batch_count;
    });
    EXPECT_EQ(row_count, csv.numbers.size());
    EXPECT_GT(batch_count, 2);
}

TEST(Read, BatchesRejectDateFormatChangeAfterFirstBatch) {
    const TempGzipFile gzip_file("on\n" + repeat_string("01/02/2024\n", 200'000) + "13/02/2024\n");
    const ReadOptions options{.known = {{.name = "on", .kind = Kind::date, .notation = {.date_format = "%m/%d/%Y"}}}};
    const auto read_all = [&] { read_batches(gzip_file.path, options, {}, [](const Batch&) {}); };
    EXPECT_NE(get_error_message(read_all).find("specify it with date_format"), std::string::npos);
}

TEST(Read, TypeInferenceUsesCellsAfterFirstWindow) {
    const std::string prefix = "a;b;c\n" + repeat_string("1.500;0,5;12\n", 120'000);
    const Table table = read(TempGzipFile(prefix + "1.234,5;1.000,5;007\n").path);
    EXPECT_EQ(table.column("a")[0], 1500);
    EXPECT_EQ(table.column("b")[120'000], 1000.5);
    EXPECT_EQ(table.column("c").field().levels, (std::vector<std::string>{"007", "12"}));
    EXPECT_THAT(try_read(prefix + "1;about 12;3\n"), is_error("f, line 120002, column \"b\": \"about 12\""));
}

TEST(Read, WritesSameMessagesToNotesAndStringVector) {
    const TempGzipFile gzip_file("Report\n\nmass,y\n12 kg,a\n13 kg,b\n7.5 kg,a\n");
    const std::string expected_table = "mass: 12 13 7.5 | y: [a] [b] [a]";

    Notes notes;
    EXPECT_EQ(format_table(read(gzip_file.path, {}, &notes)), expected_table);
    ASSERT_EQ(notes.size(), 2);
    EXPECT_EQ(notes[0].code, NoteCode::header_inferred);
    EXPECT_EQ(notes[0].severity, Severity::warning);
    EXPECT_EQ(notes[1].code, NoteCode::unit_removed);
    EXPECT_EQ(notes[1].severity, Severity::warning);

    std::vector<std::string> messages;
    EXPECT_EQ(format_table(read(gzip_file.path, {}, &messages)), expected_table);
    EXPECT_THAT(messages, testing::ElementsAre(testing::HasSubstr("line 3"), testing::HasSubstr("\"kg\"")));
    EXPECT_EQ(messages, std::vector<std::string>(notes.begin(), notes.end()));

    EXPECT_EQ(format_table(read(gzip_file.path, {}, nullptr)), expected_table);
}

TEST(Read, RejectsInputThatExceedsSizeLimits) {
    const auto expect_limit_error = [](const std::string& message) {
        EXPECT_NE(message.find("limit"), std::string::npos) << message.substr(0, 200);
    };
    expect_limit_error(try_read("x\n" + std::string(limits::max_field_bytes + 1, 'a')).error);
    expect_limit_error(try_read("x\n1\n2\n3\n\"" + std::string(2 * limits::max_row_bytes, 'a')).error);
    expect_limit_error(try_read(repeat_string("x,", limits::max_columns) + "y\n").error);
}

TEST(Read, RejectsTruncatedFileMissingFileAndDirectory) {
    const TempGzipFile gzip_file(GeneratedCsv(1000).contents);
    ASSERT_EQ(truncate(gzip_file.path.c_str(), 2000), 0);
    EXPECT_NE(get_error_message([&] { (void)read(gzip_file.path); }).find("truncated gzip file"), std::string::npos);
    EXPECT_NE(get_error_message([&] { (void)read(gzip_file.path + "x"); }).find("No such file"), std::string::npos);
    EXPECT_NE(get_error_message([&] { (void)read(testing::TempDir()); }).find("directory"), std::string::npos);
}

}  // namespace
}  // namespace clearwood
