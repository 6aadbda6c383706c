#include "ops/arithmetic/expression.h"

#include <stdio.h>
#include <stdlib.h>
#include <stoker/op.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

enum { MAX_DEPTH = 2 * STK_MAX_TERMS };

typedef struct {
    const char *text, *at;
    stk_expression *out;
    uint64_t unused_inputs;
} parser;

static stk_status expected(const parser *p, const char *what)
{
    return stk_fail(STK_ERROR_ARGUMENT, "expected %s at character %td of '%.200s'", what,
                    p->at - p->text + 1, p->text);
}

static char peek(parser *p)
{
    p->at += strspn(p->at, " ");
    return *p->at;
}

static bool accept(parser *p, char wanted)
{
    const bool found = peek(p) == wanted;
    p->at += found;
    return found;
}

/* Takes the longest symbol that stands next, if any. */
static const stk_function *accept_symbol(parser *p, int arity)
{
    for (size_t length = peek(p) ? strnlen(p->at, 2) : 0; length > 0; length--) {
        const stk_function *function = stk_find_function(p->at, length, arity);
        if (function) {
            p->at += length;
            return function;
        }
    }
    return NULL;
}

static stk_status too_large(void)
{
    return stk_fail(STK_ERROR_ARGUMENT, "an expression may have up to %d terms", STK_MAX_TERMS);
}

static int last_term(const parser *p)
{
    return p->out->count - 1;
}

static stk_status add_term(parser *p, stk_term term)
{
    if (p->out->count == STK_MAX_TERMS)
        return too_large();
    p->out->terms[p->out->count++] = term;
    return STK_OK;
}

static stk_status apply(parser *p, const stk_function *function, int left)
{
    return add_term(p, (stk_term){.function = function, .left = left, .right = last_term(p)});
}

static stk_status parse_input(parser *p)
{
    const size_t length = strspn(p->at, DIGITS);
    const long input = strtol(p->at, NULL, 10);

    if (!length || input >= p->out->input_count)
        return expected(p, "the number of an input");
    p->at += length;
    p->unused_inputs &= ~(UINT64_C(1) << input);
    return add_term(p, (stk_term){.input = (int)input});
}

static stk_status parse_expression(parser *p, int depth);

/* A call, or with no word before it, a group. */
static stk_status parse_parentheses(parser *p, int depth)
{
    const char *word = p->at;
    const size_t length = strspn(word, LETTERS DIGITS);
    const char *after_word = word + length + strspn(word + length, " ");

    if (*after_word != '(')
        return expected(p, "an operand");
    p->at = after_word + 1;
    STK_TRY(parse_expression(p, depth + 1));
    const int left = last_term(p), arity = length && accept(p, ',') ? 2 : 1;
    if (arity == 2)
        STK_TRY(parse_expression(p, depth + 1));
    if (!accept(p, ')'))
        return expected(p, "')'");
    if (!length)
        return STK_OK;
    const stk_function *function = stk_find_function(word, length, arity);
    if (!function)
        return stk_fail(STK_ERROR_NAME, "there is no function '%.*s' of %s", (int)length, word,
                        arity == 1 ? "one operand" : "two operands");
    return apply(p, function, left);
}

static stk_status parse_operand(parser *p, int depth)
{
    if (depth > MAX_DEPTH)
        return too_large();
    if (accept(p, '$'))
        return parse_input(p);
    const stk_function *prefix = accept_symbol(p, 1);
    if (!prefix)
        return parse_parentheses(p, depth);
    STK_TRY(parse_operand(p, depth + 1));
    return apply(p, prefix, last_term(p));
}

static stk_status parse_expression(parser *p, int depth)
{
    STK_TRY(parse_operand(p, depth));
    const int left = last_term(p);
    const stk_function *infix = accept_symbol(p, 2);
    if (!infix)
        return STK_OK;
    STK_TRY(parse_operand(p, depth));
    return apply(p, infix, left);
}

stk_status stk_parse_expression(const char *text, int input_count, stk_expression *expression)
{
    parser p = {text, text, expression, (UINT64_C(1) << input_count) - 1};

    expression->input_count = input_count;
    expression->count = 0;
    STK_TRY(parse_expression(&p, 0));
    if (peek(&p))
        return expected(&p, "the end (operators need parentheses)");
    if (expression->count == 1)
        return expected(&p, "an operator");
    if (p.unused_inputs)
        return stk_fail(STK_ERROR_ARGUMENT, "'%.200s' does not use $%d", text,
                        __builtin_ctzll(p.unused_inputs));
    return STK_OK;
}

/* Gives the end of the text. */
static char *print_term(const stk_term *terms, int index, bool is_operand, char *at)
{
    const stk_term *term = &terms[index];
    const stk_function *function = term->function;

    if (!function)
        return at + sprintf(at, "$%d", term->input);
    if (strspn(function->name, LETTERS)) {
        at = print_term(terms, term->left, false, at + sprintf(at, "%s(", function->name));
        if (function->arity == 2)
            at = print_term(terms, term->right, false, stpcpy(at, ", "));
        return stpcpy(at, ")");
    }
    if (function->arity == 1)
        return print_term(terms, term->left, true, stpcpy(at, function->name));
    at = print_term(terms, term->left, true, stpcpy(at, is_operand ? "(" : ""));
    at = print_term(terms, term->right, true, at + sprintf(at, " %s ", function->name));
    return stpcpy(at, is_operand ? ")" : "");
}

void stk_print_expression(const stk_expression *expression, char text[STK_MAX_EXPRESSION_TEXT])
{
    print_term(expression->terms, expression->count - 1, false, text);
}

static int count_uses(const stk_expression *expression, int input)
{
    int uses = 0;

    for (int i = 0; i < expression->count; i++)
        uses += !expression->terms[i].function && expression->terms[i].input == input;
    return uses;
}

bool stk_substitute_expression(const stk_expression *outer, int input, const stk_expression *inner,
                               stk_expression *result)
{
    int places[STK_MAX_TERMS]; /* of the outer terms in the result */

    if (outer->count + inner->count - 1 > STK_MAX_TERMS || count_uses(outer, input) != 1)
        return false;
    *result = *inner;
    result->input_count += outer->input_count - 1;
    for (int i = 0; i < inner->count; i++)
        result->terms[i].input += input;
    for (int i = 0; i < outer->count; i++) {
        stk_term term = outer->terms[i];
        if (term.function) {
            term.left = places[term.left];
            term.right = places[term.right];
        } else if (term.input == input) {
            places[i] = inner->count - 1;
            continue;
        } else if (term.input > input) {
            term.input += inner->input_count - 1;
        }
        places[i] = result->count;
        result->terms[result->count++] = term;
    }
    return true;
}
