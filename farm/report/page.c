#include "farm/report/page.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

static const unsigned char STYLE[] = {
#include "farm/report/web/style.css.inc"
};
static const unsigned char ELEMENTS[] = {
#include "farm/report/web/elements.js.inc"
};
static const unsigned char CHART[] = {
#include "farm/report/web/chart.js.inc"
};
static const unsigned char BOARD[] = {
#include "farm/report/web/board.js.inc"
};
static const unsigned char RUN[] = {
#include "farm/report/web/run.js.inc"
};
static const unsigned char MATCHES[] = {
#include "farm/report/web/matches.js.inc"
};
static const unsigned char COMPARISON[] = {
#include "farm/report/web/comparison.js.inc"
};
static const unsigned char REVIEW[] = {
#include "farm/report/web/review.js.inc"
};
static const unsigned char PAGE[] = {
#include "farm/report/web/page.js.inc"
};

// The policy forbids the page to load anything.
static const char HEAD[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'\">\n"
    "<title>flipfarm report</title>\n";

// Without a '<', no name or error within the data can end its element or start another.
static void put_data(cJSON *data, Buffer *page) {
    Buffer json = {0};
    json_put_line(data, &json);
    buffer_printf(page, "<script type=\"application/json\" id=\"data\">");
    for (size_t i = 0; i < json.size; i++) {
        if (json.data[i] == '<')
            buffer_printf(page, "\\u003c");
        else
            buffer_put_u8(page, json.data[i]);
    }
    buffer_printf(page, "</script>\n");
    buffer_free(&json);
}

bool page_write(const char *path, cJSON *data, Error *error) {
    const unsigned char *const scripts[] = {ELEMENTS, CHART,      BOARD,  RUN,
                                            MATCHES,  COMPARISON, REVIEW, PAGE};
    json_add_text(data, "program", "flipfarm " FLIPFARM_VERSION);
    json_add_real(data, "written", clock_date());
    Buffer page = {0};
    buffer_printf(&page,
                  "%s<style>\n%s</style>\n<body>\n"
                  "<noscript>This report needs JavaScript, and no network.</noscript>\n",
                  HEAD, (const char *)STYLE);
    put_data(data, &page);
    buffer_printf(&page, "<script>\n'use strict';\n");
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        buffer_printf(&page, "%s", (const char *)scripts[i]);
    buffer_printf(&page, "</script>\n</body>\n</html>\n");
    bool ok = file_write(path, page.data, page.size, error);
    buffer_free(&page);
    return ok;
}
