/* The C interface from C99, for the sanitizers: every function, with good input and bad.
 * tests/python/test_c_interface.py compares its answers with Python's. */
#include <math.h>
#include <pvcore/pvcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "line %d failed; the message is \"%s\"\n", line, pvcore_message());
  exit(1);
}
#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == PVCORE_OK)
#define FAILS(status, cause, call) CHECK((call) == (status) && strstr(pvcore_message(), cause))
#define BAD(cause, call) FAILS(PVCORE_BAD_INPUT, cause, call)

/* Rows 2k and 2k + 1 show person k. The first half is for training. */
enum { HALF = 120, ROWS = 2 * HALF, COLS = 8 };
static double doubles[ROWS * COLS];
static float floats[ROWS * COLS];
static int64_t identities[ROWS];

static void make_people(void) {
  uint32_t state = 1;
  for (int k = 0; k < ROWS * COLS; ++k) {
    state = state * 1664525 + 1013904223;
    const float value = (float)(state >> 16) / 32768 - 1;
    doubles[k] = floats[k] = k / COLS % 2 ? floats[k - COLS] + value / 16 : value;
    identities[k / COLS] = k / COLS / 2;
  }
}

static pvcore_samples rows(int first, int count) {
  return (pvcore_samples){.doubles = doubles + first * COLS, .rows = count, .cols = COLS};
}

static int give_up(void* calls) { return ++*(int*)calls; }

static pvcore_model* test_fits(void) {
  const pvcore_labels labels = {.identities = identities};
  pvcore_options options = {.false_accept_rate = 0.02};
  pvcore_model *model, *other;
  pvcore_model_info info;
  OK(pvcore_fit_verifier(rows(0, HALF), &labels, &options, &model));
  OK(pvcore_model_describe(model, &info));
  CHECK(info.n_features == COLS && info.expected_far <= 0.02 && info.expected_tar > 0.9);
  CHECK(strstr(info.summary, "held-out people") != NULL);
  OK(pvcore_fit_verifier(rows(0, HALF), NULL, NULL, &other));
  pvcore_model_free(other);

  BAD("model is NULL", pvcore_fit_verifier(rows(0, HALF), &labels, NULL, NULL));
  BAD("-1 rows", pvcore_fit_verifier(rows(0, -1), &labels, NULL, &other));
  CHECK(other == NULL);
  const int64_t pairs[] = {0, 1, 0, ROWS};
  const uint8_t same[] = {1, 0};
  pvcore_labels listed = {.pairs = pairs, .same = same, .n_pairs = 2};
  BAD("240", pvcore_fit_verifier(rows(0, ROWS), &listed, NULL, &other));
  listed.same = NULL;
  BAD("same is NULL", pvcore_fit_verifier(rows(0, ROWS), &listed, NULL, &other));
  listed.identities = identities;
  BAD("no identities", pvcore_fit_verifier(rows(0, ROWS), &listed, NULL, &other));
  options.false_accept_rate = 2;
  BAD("between 0 and 1", pvcore_fit_verifier(rows(0, HALF), &labels, &options, &other));
  int calls = 0;
  options = (pvcore_options){.cancel = give_up, .context = &calls};
  FAILS(PVCORE_CANCELLED, "cancelled",
        pvcore_fit_verifier(rows(0, HALF), &labels, &options, &other));
  CHECK(calls == 1 && other == NULL);
  return model;
}

static void test_pairs(pvcore_model* model) {
  const pvcore_labels labels = {.identities = identities + HALF};
  const pvcore_options strict = {.false_accept_rate = 0.005};
  OK(pvcore_model_calibrate(model, rows(HALF, HALF), &labels, &strict));
  BAD("labels is NULL", pvcore_model_calibrate(model, rows(HALF, HALF), NULL, NULL));

  const pvcore_samples first = rows(HALF, 2);
  pvcore_samples second = {.floats = floats + (HALF + 1) * COLS, .rows = 2, .cols = COLS};
  pvcore_verdict verdicts[2];
  double scores[2];
  OK(pvcore_model_score(model, first, second, NULL, scores));
  OK(pvcore_model_decide(model, first, second, NULL, verdicts));
  CHECK(verdicts[0].accepted && verdicts[0].probability > 0.5 && !verdicts[1].accepted);
  CHECK(verdicts[1].score == scores[1] && !*pvcore_message());
  OK(pvcore_model_score(model, rows(0, 0), rows(0, 0), NULL, NULL));

  BAD("scores is NULL", pvcore_model_score(model, first, second, NULL, NULL));
  BAD("model is NULL", pvcore_model_decide(NULL, first, second, NULL, verdicts));
  BAD("second has 1", pvcore_model_score(model, first, rows(0, 1), NULL, scores));
  BAD("n_threads",
      pvcore_model_score(model, first, second, &(pvcore_options){.n_threads = -1}, scores));
  float odd[2 * COLS] = {0};
  second.floats = odd;
  OK(pvcore_model_decide(model, first, second, NULL, verdicts));
  CHECK(!verdicts[0].vouched && verdicts[0].probability == 0 && strstr(pvcore_message(), "zeros"));
  odd[COLS] = NAN;
  BAD("second has NaN", pvcore_model_decide(model, first, second, NULL, verdicts));
  second.cols = COLS - 1;
  BAD("7 features", pvcore_model_score(model, first, second, NULL, scores));
  second.floats = NULL;
  BAD("floats or doubles", pvcore_model_score(model, first, second, NULL, scores));

  int64_t groups[HALF];
  const int64_t apart[] = {0, 1};
  pvcore_known_groups known = {.different = apart, .n_different = 1};
  OK(pvcore_cluster(model, rows(HALF, HALF), &known, NULL, groups));
  CHECK(groups[0] != groups[1] && groups[2] == groups[3]);
  known.n_same = 1;
  BAD("same is NULL", pvcore_cluster(model, rows(HALF, HALF), &known, NULL, groups));
}

static pvcore_gallery* test_gallery(const pvcore_model* model) {
  const char* names[] = {"Zoë", "Bo", NULL};
  pvcore_gallery* gallery;
  int64_t id, size;
  BAD("pooling", pvcore_gallery_create(model, 3, &gallery));
  OK(pvcore_gallery_create(model, PVCORE_POOL_MEAN, &gallery));
  OK(pvcore_gallery_add(gallery, rows(HALF, 1), names, NULL, NULL));
  OK(pvcore_gallery_add(gallery, rows(HALF + 2, 1), names + 1, NULL, NULL));
  OK(pvcore_gallery_add(gallery, rows(HALF + 4, 1), NULL, NULL, &id));
  BAD("labels[2] is NULL", pvcore_gallery_add(gallery, rows(0, 3), names, NULL, NULL));
  OK(pvcore_gallery_remove_ids(gallery, &id, 1));
  BAD("2", pvcore_gallery_remove_ids(gallery, &id, 1));
  OK(pvcore_gallery_size(gallery, &size));
  CHECK(id == 2 && size == 2);
  OK(pvcore_gallery_calibrate(gallery, rows(HALF + 6, HALF - 6), NULL,
                              &(pvcore_options){.false_accept_rate = 0.02}));

  pvcore_match* found;
  OK(pvcore_gallery_search(gallery, rows(HALF + 1, 2), 3, NULL, &found));
  CHECK(!strcmp(found[0].label, "Zoë") && found[1].id == 1 && !found[2].label && found[3].id == 1);
  pvcore_matches_free(found);
  BAD("k must", pvcore_gallery_search(gallery, rows(0, 1), 0, NULL, &found));
  BAD("too many", pvcore_gallery_search(gallery, rows(0, 1), INT64_MAX, NULL, &found));
  OK(pvcore_gallery_identify(gallery, rows(HALF + 3, 2), NULL, &found));
  CHECK(!strcmp(found[0].label, "Bo") && !found[1].label);
  pvcore_matches_free(found);

  pvcore_verdict verdicts[2];
  OK(pvcore_gallery_verify(gallery, rows(HALF, 2), names, NULL, verdicts));
  CHECK(verdicts[0].accepted && !verdicts[1].accepted);
  OK(pvcore_gallery_remove(gallery, names + 1, 1));
  BAD("Bo", pvcore_gallery_verify(gallery, rows(HALF, 2), names, NULL, verdicts));
  BAD("claims is NULL", pvcore_gallery_verify(gallery, rows(HALF, 2), NULL, NULL, verdicts));
  return gallery;
}

static void test_files(const pvcore_model* model, const pvcore_gallery* gallery) {
  const char* path = "c_interface.pvc";
  pvcore_model* loaded;
  pvcore_gallery* reloaded;
  pvcore_model_info before, after;
  int64_t size;
  remove(path);
  FAILS(PVCORE_FILE_SYSTEM, path, pvcore_model_load(path, &loaded));
  BAD("path is NULL", pvcore_model_load(NULL, &loaded));
  OK(pvcore_model_save(model, path));
  OK(pvcore_model_load(path, &loaded));
  OK(pvcore_model_describe(model, &before));
  OK(pvcore_model_describe(loaded, &after));
  CHECK(after.threshold == before.threshold && isnan(after.expected_far) && !*after.summary);
  pvcore_model_free(loaded);

  OK(pvcore_gallery_save(gallery, path));
  FAILS(PVCORE_SAVE_CONFLICT, "gallery", pvcore_model_save(model, path));
  OK(pvcore_gallery_load(path, &reloaded));
  OK(pvcore_gallery_size(reloaded, &size));
  CHECK(size == 1);
  pvcore_gallery_free(reloaded);

  FILE* file = fopen(path, "w");
  CHECK(file && fputs("no pvcore file", file) >= 0 && fclose(file) == 0);
  FAILS(PVCORE_BAD_FILE, "pvcore", pvcore_gallery_load(path, &reloaded));
  pvcore_gallery_free(reloaded); /* It is NULL. */
  remove(path);
}

int main(void) {
  CHECK(!strcmp(pvcore_version(), PVCORE_VERSION));
  make_people();
  pvcore_model* model = test_fits();
  test_pairs(model);
  pvcore_gallery* gallery = test_gallery(model);
  test_files(model, gallery);
  pvcore_model_free(model);
  pvcore_gallery_free(gallery);
  return 0;
}
