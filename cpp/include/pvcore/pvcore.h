/* The C interface, for C99 and every language that can call it.
 *
 * A call that fails returns a status other than PVCORE_OK, and changes no handle. No pointer may be
 * NULL unless that is said; `options` always may. Nothing that is passed in is kept after the call.
 * Text and paths are UTF-8. Threads may share a gallery, and a model that none is calibrating. */
#ifndef PVCORE_PVCORE_H
#define PVCORE_PVCORE_H

#include <stdint.h>

#define PVCORE_VERSION "0.2.0"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(default)
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef enum pvcore_status {
  PVCORE_OK = 0,
  PVCORE_BAD_INPUT = 1,
  PVCORE_BAD_FILE = 2,      /* It is foreign, damaged, or from a later version. */
  PVCORE_FILE_SYSTEM = 3,   /* It could not be read or written. */
  PVCORE_SAVE_CONFLICT = 4, /* Enrolments in the file would be lost, so it stays as it was. */
  PVCORE_OUT_OF_MEMORY = 5, /* The system's, or that of pvcore_options.memory_mb. */
  PVCORE_CANCELLED = 6,
  PVCORE_FAILED = 7 /* Anything else. */
} pvcore_status;

/* The PVCORE_VERSION that the library was built with. */
const char* pvcore_version(void);

/* About this thread's last call that returned a status: why it failed, or else its warnings, one to
 * a line, or "". The next such call overwrites it. */
const char* pvcore_message(void);

/* Feature vectors, one after another. Set one of the two pointers. */
typedef struct pvcore_samples {
  const float* floats;
  const double* doubles;
  int64_t rows, cols;
} pvcore_samples;

/* Who the samples show: either identities or listed pairs. What is not given is NULL. */
typedef struct pvcore_labels {
  const int64_t* identities; /* A number for each sample. */
  const int64_t* cameras;    /* The same. Only pairs across cameras then count. */
  const int64_t* pairs;      /* Two row numbers for each pair. */
  const uint8_t* same;       /* For each pair, not 0 if it shows one person. */
  int64_t n_pairs;
} pvcore_labels;

/* Zero is the default of every field, and a call reads those that concern it. */
typedef struct pvcore_options {
  /* The share of impostors to accept. A fit or calibration without one keeps the last rate, or else
   * makes the least error. A decision without one takes the calibrated rate. */
  double false_accept_rate;
  double confidence; /* The probability that the rate holds. By default it holds on average. */
  double p_target;   /* For a model, the expected share of same pairs; 0.5 by default. */
  const double* threshold; /* For decisions and clusters: what a score must exceed, as it is. */
  uint32_t seed;           /* Python's random_state. */
  int32_t n_threads;       /* By default all cores. */
  double memory_mb;        /* For a fit, beyond a few copies of the samples; 2048 by default. */
  /* Called often during long work, on the calling thread. Anything but 0 cancels the call. */
  int (*cancel)(void* context);
  void* context;
} pvcore_options;

/* The answer to "same person?". */
typedef struct pvcore_verdict {
  int32_t accepted;
  /* 0 if a sample is all zeros, or unlike those that the threshold was set on. No score then gets
   * it accepted, and pvcore_message gives the cause. */
  int32_t vouched;
  double score, threshold;
  double probability; /* Of "same"; NaN without a calibration on same pairs. */
} pvcore_verdict;

/* Models */

typedef struct pvcore_model pvcore_model;

typedef struct pvcore_model_info {
  int64_t n_features;
  double threshold;
  /* The rates to expect at that threshold, from pvcore_fit_verifier. Otherwise NaN. */
  double expected_far, expected_tar;
  /* What that fit chose, and why. Otherwise "". It lasts as long as the model. */
  const char* summary;
} pvcore_model_info;

/* Chooses a method on held-out people, fits it on everybody, and sets its threshold. With neither
 * identities nor pairs, or with NULL for `labels`, it learns from the collection alone. */
pvcore_status pvcore_fit_verifier(pvcore_samples samples, const pvcore_labels* labels,
                                  const pvcore_options* options, pvcore_model** model);
pvcore_status pvcore_model_load(const char* path, pvcore_model** model);
/* An existing file is replaced whole or not at all. */
pvcore_status pvcore_model_save(const pvcore_model* model, const char* path);
/* Like every function that frees, it takes NULL. */
void pvcore_model_free(pvcore_model* model);
pvcore_status pvcore_model_describe(const pvcore_model* model, pvcore_model_info* info);

/* Both compare each row of `first` with that row of `second`, and write one result for it. A higher
 * score means more alike. */
pvcore_status pvcore_model_score(const pvcore_model* model, pvcore_samples first,
                                 pvcore_samples second, const pvcore_options* options,
                                 double* scores);
pvcore_status pvcore_model_decide(const pvcore_model* model, pvcore_samples first,
                                  pvcore_samples second, const pvcore_options* options,
                                  pvcore_verdict* verdicts);

/* Sets the threshold and the probabilities, on people whom the fit did not see. */
pvcore_status pvcore_model_calibrate(pvcore_model* model, pvcore_samples samples,
                                     const pvcore_labels* labels, const pvcore_options* options);

/* Galleries */

typedef struct pvcore_gallery pvcore_gallery;

/* A person's score is their samples' best, their samples' mean, or that of their mean sample. */
enum { PVCORE_POOL_MAX = 0, PVCORE_POOL_MEAN = 1, PVCORE_POOL_TEMPLATE = 2 };

typedef struct pvcore_match {
  const char* label; /* NULL for nobody. */
  int64_t id;        /* Of the sample that a search found; otherwise -1. */
  double score;
} pvcore_match;

/* An empty gallery, with its own copy of the model. */
pvcore_status pvcore_gallery_create(const pvcore_model* model, int32_t pooling,
                                    pvcore_gallery** gallery);
pvcore_status pvcore_gallery_load(const char* path, pvcore_gallery** gallery);
/* Refuses if the file has changed since this gallery read or wrote it, or is another gallery. */
pvcore_status pvcore_gallery_save(const pvcore_gallery* gallery, const char* path);
void pvcore_gallery_free(pvcore_gallery* gallery);
pvcore_status pvcore_gallery_size(const pvcore_gallery* gallery, int64_t* n_samples);

/* With NULL for `labels`, each sample is a person of its own, labelled with its id. `ids` receives
 * the id of each, unless it is NULL. */
pvcore_status pvcore_gallery_add(pvcore_gallery* gallery, pvcore_samples samples,
                                 const char* const* labels, const pvcore_options* options,
                                 int64_t* ids);
/* Whole people, or single samples. Both fail if one of them is not enrolled. */
pvcore_status pvcore_gallery_remove(pvcore_gallery* gallery, const char* const* labels,
                                    int64_t count);
pvcore_status pvcore_gallery_remove_ids(pvcore_gallery* gallery, const int64_t* ids, int64_t count);

/* Calibrates on samples that are not enrolled. With NULL for `labels`, each is another stranger. */
pvcore_status pvcore_gallery_calibrate(pvcore_gallery* gallery, pvcore_samples probes,
                                       const char* const* labels, const pvcore_options* options);

/* The exact best k samples for each query in turn, best first. If there are fewer, the rest are
 * nobody. Free the matches with pvcore_matches_free. */
pvcore_status pvcore_gallery_search(const pvcore_gallery* gallery, pvcore_samples queries,
                                    int64_t k, const pvcore_options* options,
                                    pvcore_match** matches);
/* One match for each query: its person, or nobody. The rate is the share of strangers to name. */
pvcore_status pvcore_gallery_identify(const pvcore_gallery* gallery, pvcore_samples queries,
                                      const pvcore_options* options, pvcore_match** matches);
void pvcore_matches_free(pvcore_match* matches);
/* Decides whether each query is the person whose label it claims. */
pvcore_status pvcore_gallery_verify(const pvcore_gallery* gallery, pvcore_samples queries,
                                    const char* const* claims, const pvcore_options* options,
                                    pvcore_verdict* verdicts);

/* Grouping by person */

/* What is known beforehand. What is not given is NULL. */
typedef struct pvcore_known_groups {
  const int64_t* groups; /* An earlier number for each sample, or -1 for a new one. */
  const int64_t* same;   /* Two row numbers for each pair that shows one person. */
  int64_t n_same;
  const int64_t* different;
  int64_t n_different;
} pvcore_known_groups;

/* Writes the number of each sample's group. `known` may be NULL. */
pvcore_status pvcore_cluster(const pvcore_model* model, pvcore_samples samples,
                             const pvcore_known_groups* known, const pvcore_options* options,
                             int64_t* groups);

#ifdef __cplusplus
}
#endif
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif
#endif
