/* The built-in pipelines. scripts/recipes.py defines them, and writes recipes/. */
#ifndef CLI_RECIPES_H
#define CLI_RECIPES_H

#include <stdbool.h>

typedef struct cli_recipe {
    const char *name;
    bool gpu;
    const char *json;
} cli_recipe;

extern const cli_recipe cli_recipes[]; /* ends with one that has no name */

#endif
