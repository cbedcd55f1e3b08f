# Regular expressions, hashes and sorting.
use strict;
use warnings;

my ($seed, %counts) = (1);
for (1 .. 60000) {
    my $line = join ' ', map { sprintf '%x', ($seed = $seed * 48271 % 2147483647) % 50000 } 1 .. 10;
    $line =~ s/(\d)([a-f])/$2$1/g;
    $counts{$_}++ for $line =~ /\b[a-f]\w+/g;
}
my @common = sort { $counts{$b} <=> $counts{$a} or $a cmp $b } keys %counts;
print "$_ $counts{$_}\n" for @common[0 .. 9];
