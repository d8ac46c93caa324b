use super::*;

/// The rate of each stretch, and the length of them all.
fn read_with(text: &str, options: CsvOptions) -> (Vec<f64>, f64) {
    let (trace, _) = parse(text, &options).unwrap_or_else(|error| panic!("{text}: {error}"));
    (trace.0.iter().map(|it| it.rate).collect(), trace.seconds())
}

fn error(text: &str) -> String {
    parse(text, &CsvOptions::default()).unwrap_err().to_string()
}

#[test]
fn exports_of_the_same_load_read_alike() {
    let exports = [
        "t_seconds,count\n0,1200\n60,90\n120,600\n",
        "0 ,1200\r\n\r\n60,90\r\n120,600",
        "\u{feff}sep=,\n\"Time\",\"orders\"\n2027-01-01 12:00:00,1.20 K\n2027-01-01 12:01:00,90\n2027-01-01 12:02:00,600\n",
        "Time,orders\n1798761720000,600\n1798761660000,90\n1798761600000,1200\n",
        "job,timestamp,sum(rate(in[1m]))\na,1798761600.5,20\na,1798761660.5,1.5\na,1798761720.5,1e1\n",
        "Time,orders\n2027-01-01T12:00:00Z,20 ops/s\n2027-01-01T13:01:00+01:00,1.5 ops/s\n2027-01-01T12:02:00Z,10 ops/s\n",
        "Bestellungen;\n;\nZeit;Anzahl\n01.02.2027 12:00;1.200,0\n01.02.2027 12:01;90,0\n01.02.2027 12:02;600\nQuelle: Shop;\n",
        "When,Orders\n1/31/2027 11:59 PM,\"1,200\"\n2/1/2027 12:00 AM,90\n2/1/2027 12:01 AM,600\n",
        "Time,0\n\"Jan 9, 2027 12:00\",1200\n\"Jan 9, 2027 12:01\",90\n\"Jan 9, 2027 12:02\",600\n",
        "minute\torders\n0\t1200\n1\t90\n2\t600\n",
        ",date,orders\n0,46388.5,1200\n1,46388.500694444,90\n2,46388.501388889,600\n",
    ];
    for text in exports {
        assert_eq!(
            read_with(text, CsvOptions::default()),
            (vec![20.0, 1.5, 10.0], 180.0),
            "{text}"
        );
    }
}

#[test]
fn a_running_total_survives_a_counter_reset() {
    let values = Some(Values::Total);
    let options = CsvOptions {
        values,
        ..CsvOptions::default()
    };

    assert_eq!(
        read_with("0,1000\n10,1200\n20,50\n", options),
        (vec![20.0, 5.0], 20.0)
    );
}

#[test]
fn chosen_columns_are_added_up() {
    let column = vec!["p0".to_owned(), "p2".to_owned()];
    let options = CsvOptions {
        column,
        ..CsvOptions::default()
    };

    assert_eq!(
        read_with("t,p0,p1,p2\n0,1,2,4\n1,8,16,\n", options).0,
        [5.0, 8.0]
    );
}

#[test]
fn a_gap_holds_no_messages_and_is_reported() {
    let (trace, note) =
        parse("t,n\n0,10\n10,null\n20,30\n30,10\n", &CsvOptions::default()).unwrap();

    assert_eq!(trace.play(0.0, 10.0, 4).0, [1.0, 0.0, 3.0, 1.0]);
    assert_eq!(
        note,
        "read as messages per 10 s, with no messages in 10 s of gaps"
    );
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    let files = [
        ("", "no row has both a time and a number"),
        ("t,n\n0,5\n", "at least two rows"),
        (
            "t,n\n0,5\n1,many\n2,5\n",
            "line 3: \"many\" is not a number",
        ),
        ("t,n\n0,5\n1,-2\n", "line 3: \"-2\" is not a number"),
        ("t,n\n0,5\nsoon,2\n2,5\n", "line 3: \"soon\" is not a time"),
        ("t,n\nn/a,5\n1,2\n2,5\n", "line 2: \"n/a\" is not a time"),
        ("t,n\n0,5\n0,2\n", "lines 2 and 3 have the same time"),
        ("t,n\n0,5\n1,1,200\n", "line 3 has more cells"),
        ("t,a,b\n0,5,1\n1,2,1\n", "[\"a\", \"b\"] with --column"),
        (
            "t;n\n0;5\n1;1.234\n",
            "line 3: \"1.234\" can be read two ways",
        ),
        ("t,n\n01/02/2027,5\n01/03/2027,4\n", "--dates"),
        ("0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n", "--values total"),
    ];
    for (text, cause) in files {
        assert!(error(text).contains(cause), "{text}: {}", error(text));
    }
}
