/* A circular, doubly linked list whose links live inside the items. */
#ifndef SECMPI_BASE_LIST_H
#define SECMPI_BASE_LIST_H

#include <stdbool.h>

typedef struct secmpi_list {
  struct secmpi_list *next, *previous;
} secmpi_list;

#define SECMPI_LIST_INIT(name) {&(name), &(name)}

/* The body may remove `link`, and no other item. */
#define SECMPI_LIST_FOR_EACH(link, list)                                                           \
  for (secmpi_list * (link) = (list)->next, *following = (link)->next; (link) != (list);           \
       (link) = following, following = (link)->next)

static inline void secmpi_list_init(secmpi_list *list) {
  list->next = list->previous = list;
}

static inline bool secmpi_list_empty(const secmpi_list *list) {
  return list->next == list;
}

static inline void secmpi_list_append(secmpi_list *list, secmpi_list *link) {
  link->next = list;
  link->previous = list->previous;
  list->previous->next = link;
  list->previous = link;
}

static inline void secmpi_list_remove(secmpi_list *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
}

#endif
