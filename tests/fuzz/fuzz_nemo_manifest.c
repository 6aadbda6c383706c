/* Any bytes as a NeMo manifest. What is accepted gives the same utterances when it is written out
 * as plain JSON Lines. */
#include "base/alloc.h"
#include "base/compose.h"
#include "base/utf8.h"
#include "formats/nemo_manifest.h"
#include "in_memory.h"

typedef struct {
    stk_nemo_manifest manifest;
    stk_path_table paths;
} parsed;

static void write_string(FILE *out, const char *text, size_t start, size_t end)
{
    fputc('"', out);
    for (size_t i = start; i < end; i++) {
        const uint8_t byte = (uint8_t)text[i];
        fprintf(out, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    fputc('"', out);
}

static stk_status write_lines(FILE *out, const void *context)
{
    const parsed *p = context;
    stk_path path;

    for (size_t i = 0; i < p->manifest.count; i++) {
        const stk_utterance *u = &p->manifest.utterances[i];
        const size_t start = stk_nemo_text_start(&p->manifest, i), bytes = u->text_end - start;
        REQUIRE(u->offset >= 0 && u->duration <= p->manifest.settings.max_duration);
        REQUIRE(bytes == 0 || stk_utf8_span(p->manifest.text + start, bytes) == bytes);
        stk_path_table_get(&p->paths, i, &path);
        fprintf(out, "{\"offset\":%.17g,\"duration\":%.17g,\"text\":", u->offset, u->duration);
        write_string(out, p->manifest.text, start, u->text_end);
        fputs(",\"audio_filepath\":", out);
        write_string(out, path.listed, 0, strlen(path.listed));
        fputs("}\n", out);
    }
    return STK_OK;
}

/* NULL if it is refused. */
static char *rewrite(const void *bytes, size_t size)
{
    memory_file file = {bytes, size};
    const stk_storage storage = memory_storage(&file);
    parsed p = {.manifest.settings = {.max_duration = 100, .keeps_text = true}};
    char *lines = NULL;

    REQUIRE(stk_path_table_init(&p.paths, "", 0) == STK_OK);
    if (stk_read_nemo_manifest(&p.manifest, &p.paths, &storage, "train.json") == STK_OK)
        REQUIRE(p.paths.count == p.manifest.count &&
                stk_compose(write_lines, &p, &lines) == STK_OK);
    else
        REQUIRE(strstr(stk_last_error(), "train.json"));
    stk_nemo_manifest_free(&p.manifest);
    stk_path_table_free(&p.paths);
    return lines;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *lines = rewrite(bytes, size), *again = lines ? rewrite(lines, strlen(lines)) : NULL;

    REQUIRE(!lines || (again && strcmp(lines, again) == 0));
    stk_free(lines);
    stk_free(again);
    return 0;
}
