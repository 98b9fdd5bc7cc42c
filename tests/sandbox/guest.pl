# A guest in another language, written from docs/protocol.md. It passes each callback's answer on as its own.
use strict;
use JSON::PP;

binmode $_ for *STDIN, *STDOUT;
$| = 1;
my $kept = 0;

sub exactly { read(STDIN, my $bytes, $_[0]) == $_[0] or exit 0; $bytes }

sub receive {
    my ($fields, $sizes) = @{ decode_json(exactly(unpack 'Q<', exactly(8))) };
    exactly($_) for @$sizes;
    $fields;
}

sub send_message {
    my ($type, %fields) = @_;
    my $header = encode_json([{ protocol => 1, type => $type, %fields }, []]);
    print STDERR "\0toolmaker: end of output\0";
    print pack('Q<', length $header), $header;
}

while (my $message = receive()) {
    if ($message->{type} eq 'release') {
        $kept = 0;
        send_message('result');
        next;
    }
    print STDERR "asking for $message->{code}\n";
    send_message('callback', function => $message->{code}, argument => ++$kept);
    my $answer = receive();
    if ($answer->{type} eq 'error') { send_message('error', error => $answer->{error}) }
    else { send_message('result', answer => $answer->{result}) }
}
