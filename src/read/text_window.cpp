#include "read/text_window.hpp"

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/binary_format.hpp"

#include <iconv.h>

#include <cerrno>

namespace clearwood::reading {
namespace {

// A window and its cells should fit in cache. Fuzzing uses a smaller size so that short inputs span several windows.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr std::size_t read_chunk_bytes = 1 << 10;
#else
constexpr std::size_t read_chunk_bytes = 1 << 20;
#endif

}  // namespace

std::string format_encoding_remedy() {
    return format_text("specify the encoding, such as {}, gb18030, shift_jis or utf-16",
                       format_option("encoding", "windows-1252"));
}

class TextWindow::Decoder {
public:
    explicit Decoder(const std::string& encoding) : converter_(iconv_open("UTF-8", encoding.c_str())) {
        if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
            throw_usage_error(
                "{}: unknown encoding {}; expected a name that `iconv -l` lists, such as windows-1252, gb18030 or "
                "utf-16",
                format_option("encoding"), quote_string(encoding));
        }
    }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder() { iconv_close(converter_); }

    /// Converts `bytes` to UTF-8 in place, from offset `start`. An incomplete trailing character is buffered for the
    /// next call. Returns false if the input is invalid.
    bool decode(UninitializedVector<char>& bytes, std::size_t start, bool is_last_chunk) {
        pending_bytes_.append(bytes.data() + start, bytes.size() - start);
        bytes.resize(start + 4 * pending_bytes_.size() + max_retained_bytes);
        char* input = pending_bytes_.data();
        char* output = bytes.data() + start;
        std::size_t input_remaining = pending_bytes_.size();
        std::size_t output_remaining = bytes.size() - start;
        iconv(converter_, &input, &input_remaining, &output, &output_remaining);
        const bool is_valid = input_remaining == 0 || (errno == EINVAL && !is_last_chunk);
        if (is_last_chunk) {
            iconv(converter_, nullptr, nullptr, &output, &output_remaining);
        }
        pending_bytes_.erase(0, pending_bytes_.size() - input_remaining);
        bytes.resize(bytes.size() - output_remaining);
        return is_valid;
    }

private:
    /// iconv retains a letter, as in windows-1258, until it knows whether a combining accent follows.
    static constexpr std::size_t max_retained_bytes = 16;

    iconv_t converter_;
    std::string pending_bytes_;
};

TextWindow::TextWindow(std::unique_ptr<InputStream> stream, std::string name, std::string encoding)
    : stream_(std::move(stream)), name_(std::move(name)), encoding_(std::move(encoding)) {}

TextWindow::~TextWindow() = default;

void TextWindow::read_ahead() {
    if (has_read_ahead_ || is_at_end_) {
        return;
    }
    const std::size_t unconsumed_size = get_text().size();
    read_ahead_buffer_.resize(unconsumed_size + read_chunk_bytes);
    get_text().copy(read_ahead_buffer_.data(), unconsumed_size);
    read_ahead_offset_ = consumed_byte_count_;
    const std::size_t byte_count = stream_->read(std::span(read_ahead_buffer_).subspan(unconsumed_size));
    read_ahead_buffer_.resize(unconsumed_size + byte_count);
    if (buffer_.empty() && !has_started_) {
        reject_binary_format({read_ahead_buffer_.data(), byte_count}, name_);
    }
    is_read_ahead_at_end_ = byte_count < read_chunk_bytes;
    has_read_ahead_ = true;
    if (encoding_.empty()) {
        return;
    }
    if (!decoder_) {
        decoder_ = std::make_unique<Decoder>(encoding_);
    }
    if (!decoder_->decode(read_ahead_buffer_, unconsumed_size, is_read_ahead_at_end_)) {
        throw_data_error("{} cannot be decoded as {}; specify the correct encoding with {}", name_,
                         quote_string(encoding_), format_option("encoding"));
    }
}

void TextWindow::extend(std::size_t line) {
    if (is_at_end_) {
        return;
    }
    if (get_text().size() > limits::max_row_bytes) {
        throw_data_error("{}, line {}: the row size exceeds the limit of {} MB; check for an unterminated quote", name_,
                         line, limits::max_row_bytes >> 20);
    }
    // Doubling the window keeps the search for the end of a long row linear in its length.
    for (const std::size_t target_size = 2 * get_text().size(); !is_at_end_ && get_text().size() <= target_size;) {
        read_ahead();
        buffer_.swap(read_ahead_buffer_);
        consumed_byte_count_ -= read_ahead_offset_;
        has_read_ahead_ = false;
        is_at_end_ = is_read_ahead_at_end_;
    }
    consume(has_started_ ? 0 : get_text().size() - remove_byte_order_mark(get_text()).size());
    has_started_ = true;
    if (is_at_end_ && !get_text().empty() && !get_text().ends_with('\n')) {
        buffer_.push_back('\n');
    }
}

void TextWindow::rewind() {
    stream_->rewind();
    decoder_.reset();
    buffer_.clear();
    consumed_byte_count_ = 0;
    has_read_ahead_ = has_started_ = is_at_end_ = false;
}

}  // namespace clearwood::reading
