#include "farm/report/metrics.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/report/event_file.h"
#include "farm/report/figures.h"

enum { LINES, EVENTS };

static const char *const NAMES[METRICS_FILES] = {"metrics.jsonl", "events.out.tfevents.0.flipfarm"};

static Path file_of(const Run *run, int file) {
    return path_format("%s/%s", run->folder.text, NAMES[file]);
}

static double event_time(const Iteration *iteration) {
    return isfinite(iteration->ended) ? iteration->ended : iteration->elapsed;
}

static void put_figures(Figures figures, Buffer additions[METRICS_FILES]) {
    cJSON *line = figures_json(&figures);
    json_add_count(line, "version", METRICS_VERSION);
    json_put_line(line, &additions[LINES]);
    for (const Figure *figure = figures.items; figure->key; figure++) {
        Path tag = figures.opponent ? path_format("vs %s/%s", figures.opponent, figure->key)
                                    : path_format("%s/%s", figure->group, figure->key);
        if (isfinite(figure->value))
            event_put_scalar(&additions[EVENTS], event_time(figures.iteration),
                             (uint64_t)figures.iteration->number, tag.text, (float)figure->value);
    }
}

// A rating stands where its result came in.
static bool rating_is_next(const Metrics *metrics, const Run *run) {
    return metrics->ratings < rated_nets_played(&run->ratings) &&
           run->ratings.items[metrics->ratings].place <=
               1 + metrics->iterations + metrics->evaluations;
}

// An evaluation follows its iteration, which may have been written long before.
static void put_news(Metrics *metrics, const Run *run, Buffer additions[METRICS_FILES]) {
    if (metrics->sizes[EVENTS] == 0)
        event_put_header(&additions[EVENTS], event_time(&run->iterations[0]));
    for (;;) {
        if (rating_is_next(metrics, run))
            put_figures(figures_of_rating(run, metrics->ratings++), additions);
        else if (metrics->evaluations < run->evaluation_count &&
                 (size_t)run->evaluations[metrics->evaluations].iteration <= metrics->iterations)
            put_figures(figures_of_evaluation(run, metrics->evaluations++), additions);
        else if (metrics->iterations + 1 < run->iteration_count)
            put_figures(figures_of_iteration(run, ++metrics->iterations), additions);
        else
            return;
    }
}

static size_t count_equal_bytes(int file, size_t offset, const Buffer *wanted) {
    uint8_t block[4096];
    size_t equal = 0;
    for (ssize_t size; (size = pread(file, block, sizeof block, (off_t)(offset + equal))) > 0;)
        for (ssize_t i = 0; i < size; i++, equal++)
            if (equal == wanted->size || block[i] != wanted->data[equal])
                return equal;
    return equal;
}

// Makes `ending` all that the file holds after `offset`.
static bool write_ending(const char *path, size_t offset, const Buffer *ending, Error *error) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return error_errno(error, "cannot write %s", path);
    size_t done = count_equal_bytes(file, offset, ending);
    bool ok = ftruncate(file, (off_t)(offset + done)) == 0;
    while (ok && done < ending->size) {
        ssize_t size =
            pwrite(file, ending->data + done, ending->size - done, (off_t)(offset + done));
        ok = size > 0;
        done += ok ? (size_t)size : 0;
    }
    ok = ok || error_errno(error, "cannot write %s", path);
    close(file);
    return ok;
}

static bool files_are_as_left(const Metrics *metrics, const Run *run) {
    struct stat info;
    for (int file = 0; file < METRICS_FILES; file++)
        if (stat(file_of(run, file).text, &info) != 0 ||
            (size_t)info.st_size != metrics->sizes[file])
            return false;
    return true;
}

// A power cut may leave the last line cut short, or as zeros.
static bool is_our_line(const char *line, size_t length) {
    static const char START[] = "{\"event\":\"";
    if (line[length - 1] != '\n')
        return !line[0] || strncmp(line, START, MIN(strlen(line), strlen(START))) == 0;
    Path end = path_format(",\"version\":%d}\n", METRICS_VERSION);
    return length >= strlen(end.text) && strcmp(line + length - strlen(end.text), end.text) == 0;
}

// Other programs like this name too.
static bool spare_foreign_lines(const char *path, Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return true;
    char *line = NULL;
    size_t capacity = 0;
    bool ours = true;
    for (ssize_t length; ours && (length = getline(&line, &capacity, stream)) > 0;)
        ours = is_our_line(line, (size_t)length);
    free(line);
    fclose(stream);
    Path moved;
    return ours || file_move_aside(path, &moved, error);
}

bool metrics_update(Metrics *metrics, const Run *run, Error *error) {
    if (!files_are_as_left(metrics, run))
        *metrics = (Metrics){0};
    if (metrics->sizes[LINES] == 0 && !spare_foreign_lines(file_of(run, LINES).text, error))
        return false;
    Buffer additions[METRICS_FILES] = {0};
    put_news(metrics, run, additions);
    bool ok = true;
    for (int file = 0; file < METRICS_FILES; file++) {
        if (!write_ending(file_of(run, file).text, metrics->sizes[file], &additions[file], error))
            ok = false;
        metrics->sizes[file] += additions[file].size;
        buffer_free(&additions[file]);
    }
    return ok;
}

void metrics_keep_up(Metrics *metrics, const Run *run, Log log) {
    Error error;
    bool was_failing = metrics->is_failing, fails = !metrics_update(metrics, run, &error);
    if (fails && !was_failing)
        log_line(log, "warning: %s; training goes on", error.message);
    metrics->is_failing = fails;
}
