// A target needs no files: it writes its seeds and its dictionary when it starts, and adds them and
// the limits below to libFuzzer's command line. Flags that are given override those limits.
#include "tests/fuzz/support/fuzz.h"

#include <ftw.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const LIMITS[] = {"-rss_limit_mb=1024", "-malloc_limit_mb=128", "-timeout=20"};

// libFuzzer's entry points carry no context.
static Path folder, memory_path;
static int memory_file, seeds;
static TextList arguments;

void fuzz_fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    abort();
}

bool accepted_or(ErrorKind kind, bool ok, Error *error) {
    if (!ok && (error->kind != kind || !error->message[0])) {
        fprintf(stderr, "an error of kind %d: %s\n", error->kind, error->message);
        abort();
    }
    error->kind = ERROR_NONE;
    error->message[0] = 0;
    return ok;
}

bool accepted(bool ok, Error *error) {
    return accepted_or(ERROR_INPUT, ok, error);
}

void require_ok(bool ok, const Error *error) {
    if (!ok)
        fuzz_fail(__FILE__, __LINE__, error->message);
}

const char *fuzz_file(Reader contents) {
    REQUIRE(pwrite(memory_file, contents.data, contents.left, 0) == (ssize_t)contents.left);
    REQUIRE(ftruncate(memory_file, (off_t)contents.left) == 0);
    return memory_path.text;
}

const char *fuzz_folder(void) {
    return folder.text;
}

char *take_text(Reader *input, char end) {
    size_t length = 0;
    while (length < input->left && input->data[length] && input->data[length] != (uint8_t)end)
        length++;
    char *text = memory_new(length + 1, 1);
    reader_copy(input, text, length);
    reader_take(input, MIN(input->left, 1));
    return text;
}

TextList take_lines(Reader *input) {
    TextList lines = {0};
    do
        text_list_add(&lines, take_text(input, '\n'));
    while (input->left > 0);
    return lines;
}

void lines_free(TextList lines) {
    for (size_t i = 0; i < lines.count; i++)
        free((char *)lines.items[i]);
    free(lines.items);
}

void put_repeated(Buffer *out, Reader pattern, size_t size) {
    uint8_t *bytes = memset(buffer_extend(out, size), 0, size);
    size_t done = MIN(pattern.left, size);
    memcpy(bytes, pattern.data, done);
    for (; done > 0 && done < size; done *= 2)
        memcpy(bytes + done, bytes, MIN(done, size - done));
}

void seed_add(int first_byte, const void *data, size_t size) {
    REQUIRE(size < (size_t)TARGET.max_bytes);
    FILE *file = fopen(path_format("%s/seeds/%d", folder.text, seeds++).text, "wbe");
    REQUIRE(file && fputc(first_byte, file) != EOF && fwrite(data, 1, size, file) == size);
    fclose(file);
}

void seed_text(int first_byte, const char *text) {
    seed_add(first_byte, text, strlen(text));
}

void seed_json(int first_byte, const char *text) {
    char *json = memory_copy_text(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    seed_text(first_byte, json);
    free(json);
}

static void write_dictionary(const char *path) {
    FILE *file = fopen(path, "we");
    REQUIRE(file);
    fputc('"', file);
    for (const char *at = TARGET.words; *at; at++) {
        if (*at == '|')
            fputs("\"\n\"", file);
        else
            fprintf(file, "\\x%02x", (uint8_t)*at);
    }
    fputs("\"\n", file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder.text, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void add_argument(Path word) {
    text_list_add(&arguments, memory_copy_text(word.text));
}

int LLVMFuzzerInitialize(int *count, char ***words) {
    const char *temporary = getenv("TMPDIR");
    folder = path_format("%s/flipfarm-fuzz-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    REQUIRE(mkdtemp(folder.text));
    atexit(remove_folder);
    memory_file = memfd_create("input", MFD_CLOEXEC);
    memory_path = path_format("/proc/self/fd/%d", memory_file);
    Error error;
    require_ok(folder_make(path_format("%s/seeds", folder.text).text, &error), &error);
    TARGET.seed();
    write_dictionary(path_format("%s/words", folder.text).text);

    text_list_add(&arguments, (*words)[0]);
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++)
        text_list_add(&arguments, LIMITS[i]);
    add_argument(path_format("-max_len=%d", TARGET.max_bytes));
    add_argument(path_format("-dict=%s/words", folder.text));
    bool replays = false; // files are named, and not folders
    for (int i = 1; i < *count; i++) {
        text_list_add(&arguments, (*words)[i]);
        replays |= (*words)[i][0] != '-' && !path_is_folder((*words)[i]);
    }
    if (!replays)
        add_argument(path_format("%s/seeds", folder.text));
    *count = (int)arguments.count;
    text_list_add(&arguments, NULL);
    *words = (char **)arguments.items;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0)
        TARGET.parse(reader_of(data, size));
    return 0;
}
