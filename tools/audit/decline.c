/* The auditor for 32-bit programs, which does nothing. Their loader would complain of a 64-bit one.
 */

unsigned la_version(unsigned version)
{
    (void)version;
    return 0;
}
