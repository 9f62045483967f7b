//! The stable name of each kind of mistake. Scripts rely on these: add, but never rename.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($severity:ident { $($variant:ident = $name:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $($($variant,)*)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$($(Code::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($(Code::$variant => $name,)*)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $($(Code::$variant => Severity::$severity,)*)*
                }
            }
        }
    };
}

codes! {
    Error {
        File = "file",
        Encoding = "encoding",
        Crossword = "crossword",
        Limit = "limit",
        Stopped = "stopped",
        Syntax = "syntax",
        UnknownStatement = "unknown-statement",
        Indentation = "indentation",
        Unclosed = "unclosed",
        CurlyQuote = "curly-quote",
        BadEscape = "bad-escape",
        UnknownSpec = "unknown-spec",
        UnknownName = "unknown-name",
        Duplicate = "duplicate",
        BadName = "bad-name",
        BadRange = "bad-range",
        BadGlyph = "bad-glyph",
        BadOption = "bad-option",
        BadClass = "bad-class",
        GridConflict = "grid-conflict",
        BadDirection = "bad-direction",
        BadStep = "bad-step",
        BadPattern = "bad-pattern",
        ShapeMismatch = "shape-mismatch",
        BadRun = "bad-run",
        TypeMismatch = "type-mismatch",
        BadTable = "bad-table",
        Recursive = "recursive",
        BadJoint = "bad-joint",
        BadField = "bad-field",
        BadChoice = "bad-choice",
        BadCycle = "bad-cycle",
        BadLink = "bad-link",
        BadScore = "bad-score",
        BadInput = "bad-input",
        UnknownGlyph = "unknown-glyph",
        UnevenRows = "uneven-rows",
        BadFence = "bad-fence",
        BadHex = "bad-hex",
        RigidShape = "rigid-shape",
        BadTarget = "bad-target",
        InputMismatch = "input-mismatch",
        CounterRange = "counter-range",
        Requirement = "requirement",
        ForbiddenStart = "forbidden-start",
        NoLevel = "no-level",
        NoGoal = "no-goal",
        Arithmetic = "arithmetic",
        NegativeCost = "negative-cost",
        Endless = "endless",
        IllegalMove = "illegal-move",
        CannotWrite = "cannot-write",
        Expectation = "expectation",
        Usage = "usage",
        Internal = "internal",
    }
    Warning {
        VariableCase = "variable-case",
        NeverMatches = "never-matches",
        NeverHolds = "never-holds",
        AlwaysHolds = "always-holds",
        CopiesPiece = "copies-piece",
        DestroysPiece = "destroys-piece",
        Misread = "misread",
        TurnedPattern = "turned-pattern",
        FloatingPattern = "floating-pattern",
        NoChange = "no-change",
        Unused = "unused",
        AbsentPiece = "absent-piece",
        UnsettledStart = "unsettled-start",
        AfterVariable = "after-variable",
        NeverRunsOut = "never-runs-out",
        ElseDirection = "else-direction",
        LetterCase = "letter-case",
        UnreadableByte = "unreadable-byte",
        Guessed = "guessed",
        Slow = "slow",
    }
}
