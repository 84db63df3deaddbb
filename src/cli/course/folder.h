/*
 * Putting a course's files into a folder: all of them or none, and over nothing of the user's.
 */
#ifndef CLI_COURSE_FOLDER_H
#define CLI_COURSE_FOLDER_H

/* Start on @folder, which is made if it is missing. An exit before the commit undoes everything. */
void folder_begin(const char *folder);

/* The path at which to write the file @name for now. It lasts until the next call. */
const char *folder_draft(const char *name);

/* Move every draft into the folder and return their number, or else fail. */
int folder_commit(void);

#endif
