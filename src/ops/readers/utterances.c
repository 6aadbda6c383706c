#include "ops/readers/utterances.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/list_root.h"
#include "formats/windows_paths.h"

static stk_status parse_file(const stk_storage *storage, stk_listed_manifest *m)
{
    stk_zip_mount *zip = NULL;
    stk_status status = stk_zip_mount_file(storage, m->path, &zip);

    if (status == STK_OK)
        status = stk_read_nemo_manifest(&m->content, &m->listing.paths,
                                        zip ? &zip->storage : storage, zip ? zip->path : m->path);
    stk_zip_unmount(zip);
    return status;
}

/* Transcripts are left out: to correct one changes no sample's place. */
static uint64_t fingerprint(const stk_listed_manifest *m)
{
    uint64_t hash = stk_path_table_fingerprint(&m->listing.paths);

    for (size_t i = 0; i < m->content.count; i++) {
        const stk_utterance *utterance = &m->content.utterances[i];
        hash = stk_hash_bytes(hash, &utterance->offset, sizeof utterance->offset);
        hash = stk_hash_bytes(hash, &utterance->duration, sizeof utterance->duration);
    }
    return hash;
}

static stk_status choose_root(stk_listing *listing)
{
    STK_TRY(stk_convert_windows_paths(&listing->paths, listing->storage));
    return stk_choose_list_root(&listing->paths, listing->storage);
}

static stk_status list_manifest(stk_workspace *ws, stk_listed_manifest *m, const char *file_root)
{
    STK_TRY(stk_listing_start(ws, &m->listing, file_root, m->path));
    STK_TRY(parse_file(stk_node_storage(ws), m));
    const uint64_t hash = fingerprint(m);
    if (!file_root && !m->listing.zip)
        STK_TRY(stk_error_prefix(choose_root(&m->listing), "\"%s\": ", m->path));
    if (m->content.unmeasured)
        stk_warn(ws, "\"%s\": `min_duration` leaves out the entries with no `duration`; %zu in all",
                 m->path, m->content.unmeasured);
    return stk_listing_finish(ws, &m->listing, hash);
}

stk_status stk_list_utterances(stk_workspace *ws, stk_utterances *all, stk_strings paths,
                               const char *file_root, stk_nemo_settings settings)
{
    STK_TRY(STK_NEW(all->manifests, paths.count));
    all->manifest_count = paths.count;
    all->fingerprint = STK_EMPTY_HASH;
    for (int64_t i = 0; i < paths.count; i++) {
        stk_listed_manifest *m = &all->manifests[i];
        *m = (stk_listed_manifest){paths.at[i], all->count, .content.settings = settings};
        STK_TRY(list_manifest(ws, m, file_root));
        all->count += (int64_t)m->content.count;
        all->fingerprint = stk_hash_number(all->fingerprint, (int64_t)m->listing.fingerprint);
    }
    if (all->count > 0)
        return STK_OK;
    return stk_fail(STK_ERROR_DATA, "there are no entries%s in \"%s\"%s",
                    settings.min_duration > 0 || settings.max_duration > 0
                        ? " within `min_duration` and `max_duration`"
                        : "",
                    paths.at[0], paths.count > 1 ? " or the other manifests" : "");
}

void stk_utterances_free(stk_utterances *all)
{
    for (int64_t i = 0; i < all->manifest_count; i++) {
        stk_nemo_manifest_free(&all->manifests[i].content);
        stk_listing_free(&all->manifests[i].listing);
    }
    stk_free(all->manifests);
}

const stk_listed_manifest *stk_find_manifest_of(const stk_utterances *all, int64_t index)
{
    int64_t low = 0, high = all->manifest_count;

    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        *(all->manifests[middle].first <= index ? &low : &high) = middle;
    }
    return &all->manifests[low];
}
