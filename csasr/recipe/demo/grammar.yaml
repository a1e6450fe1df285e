# The demo's sentences. {slot} is any line of that slot, (a|b) is either, and (a|) is optional.
# In `written=spo_ken` the transcript has the first part and the voice says the second.
# Of every eight patterns of a topic, the fourth belongs to dev and the eighth to test.

patterns:
  banking:
    - "{hello} मुझे अपने {account} का {document} चाहिए"
    - "मेरे {account} से {amount} कट गए हैं"
    - "क्या आप मेरा {card} (block|unblock|activate) कर सकते हैं"
    - "{when} मेरे {card} से {amount} का transaction हुआ है"
    - "{hello} मेरा {card} {past} से काम नहीं कर रहा है"
    - "आपके {account} में अभी {amount} का balance है"
    - "मैंने {past} {method} से {amount} transfer किए थे"
    - "मुझे {city} branch से नया {card} कब तक मिलेगा"
    - "{loan} का interest rate (अभी|) कितना है"
    - "मुझे {city} की branch में नया {account} खोलना है"
    - "आपके registered mobile number पर (एक|) OTP आया होगा"
    - "क्या मेरे {account} में {amount} का refund आ गया है"
    - "मेरा {card} {city} में खो गया है please उसे block कर दीजिए"
    - "I want to (check|know) the balance of my {account} {tag}"
    - "{card} के last four digits {digits} हैं"
    - "{hello} मुझे {loan} का interest rate और processing fee बताइए"
    - "ATM से पैसे नहीं निकले लेकिन {amount} debit हो गए"
    - "आपका नया {card} {when} तक आपके address पर आ जाएगा"
    - "मुझे अपना {detail} (update|change) करवाना है"
    - "आप {method} से अपना {document} download कर लीजिए"
    - "{loan} के लिए कौन से documents देने होंगे"
    - "आपकी {loan} की application (approve|reject) हो गई है"
    - "मेरे {card} की limit {amount} तक बढ़ा दीजिए"
    - "{past} का transaction fail हो गया लेकिन पैसे वापस नहीं आए"
    - "इस {account} में minimum balance कितना रखना होगा"
    - "{past} जो transaction हुआ था वो मैंने नहीं किया"
    - "please send my {document} to my email {tag}"
    - "आपका {detail} हमारे system में अभी तक update नहीं हुआ है"
    - "मेरी salary अभी तक {account} में credit नहीं हुई"
    - "{loan} पर processing fee {amount} लगेगी"
    - "मैंने {past} branch में cheque जमा किया था"
    - "अपना OTP और password किसी को मत बताइए {address}"
    - "आपको {amount} का refund {when} तक मिल जाएगा"
    - "{method} से payment करते समय transaction fail हो गया"
    - "अपना PIN किसी के साथ share मत कीजिए"
    - "मुझे {amount} का {loan} चाहिए क्या documents लगेंगे"
    - "मुझे fixed deposit पर कितना interest मिलेगा"
    - "आप app से अपना {document} download कर सकते हैं"
    - "मेरे पैसे अभी तक वापस क्यों नहीं आए"
    - "can you please check the status of my {loan} application"
    - "KYC के लिए आपको {city} branch आना होगा"
    - "{name} जी आपके {card} पर {amount} का offer है"
    - "मुझे अपना {account} बंद करना है क्या charges लगेंगे"
    - "मेरे {card} पर ये charges क्यों लगे हैं"
    - "can you tell me the status of my {card} {tag}"
    - "मेरे {account} पर {amount} के charges लगे हैं"
    - "आपके पैसे {count} दिन में वापस आ जाएंगे"
    - "{name} जी आपका cheque {when} तक clear हो जाएगा"
    - "ये cheque अभी तक clear क्यों नहीं हुआ"
    - "मैं अपना password भूल गया हूँ उसे reset कर दीजिए"
  collections:
    - "{hello} मैं {name} बोल (रहा|रही) हूँ bank की तरफ़ से"
    - "आपकी {loan} की EMI {count} दिन से pending है"
    - "आप {amount} का payment कब तक कर पाएंगे"
    - "{name} जी आपकी EMI की due date {date} है"
    - "मैं {when} तक {method} से payment कर दूँगा"
    - "क्या मेरी बात {name} जी से हो रही है"
    - "अगर payment नहीं हुआ तो {amount} की penalty लगेगी"
    - "इस महीने की EMI मैं {date} को जमा कर दूँगा"
    - "आपके {card} की due date {date} थी"
    - "इस महीने salary late आई है मुझे {count} दिन का time दीजिए"
    - "आपका total outstanding amount {amount} है"
    - "अगर आप {when} तक payment कर देंगे तो penalty नहीं लगेगी"
    - "मैंने तो {past} ही पूरा payment कर दिया था"
    - "EMI bounce होने से आपका credit score खराब हो सकता है"
    - "मैं आपको payment का link (SMS|WhatsApp) पर भेज रहा हूँ"
    - "आपके {loan} का outstanding अभी भी {amount} है"
    - "अभी मेरे पास पैसे नहीं हैं {when} call कीजिए"
    - "क्या आप आज कम से कम {amount} जमा कर सकते हैं"
    - "your {loan} payment is overdue {address} {when} तक कर दीजिए"
    - "मुझे payment का link email पर भेज दीजिए मैं आज ही कर दूँगी"
    - "हमारा agent {when} आपके घर cash लेने आएगा"
    - "क्या late fee माफ़ हो सकती है {address}"
    - "आपकी पिछली EMI {date} को bounce हो गई थी"
    - "क्या मैं {amount} अभी और बाकी {when} दे सकता हूँ"
    - "आधा amount मैं आज दे दूँगी और बाकी {when}"
    - "payment के बाद आपको receipt email पर मिल जाएगी"
    - "मेरी नौकरी चली गई है इसलिए payment late हो गया"
    - "मैंने {method} से EMI भर दी है लेकिन receipt नहीं आई"
    - "हम आपको settlement का option दे सकते हैं"
    - "आप {date} से पहले minimum due भर देंगे तो अच्छा रहेगा"
    - "मेरी EMI की date {date} कर दीजिए"
    - "{name} जी आपका {card} का bill {count} महीने से overdue है"
    - "this is a reminder for your {loan} EMI of {amount}"
    - "auto debit के लिए {account} में balance रखिए"
    - "मेरा loan कब तक पूरा हो जाएगा कितनी EMI बाकी हैं"
    - "हमारा agent {name} आपको {when} call करेगा"
    - "मैंने bill भर दिया है फिर भी मुझे call आ रहे हैं"
    - "ठीक है मैं note कर रहा हूँ कि आप {date} को pay करेंगे"
    - "I will pay the full amount by {weekday} {tag}"
    - "late payment से आपके credit score पर असर होगा"
    - "इसका असर आपके अगले loan पर भी पड़ेगा"
    - "{name} जी आपने पिछले महीने भी यही कहा था"
  support:
    - "{hello} मैं आपकी क्या (help|मदद) कर (सकता|सकती) हूँ"
    - "मेरा {service} {past} से बंद है"
    - "मैंने आपकी complaint register कर दी है"
    - "{hello} मेरे {service} में {past} से problem आ रही है"
    - "आपका (ticket|reference|complaint) number {digits} है"
    - "please line पर रहिए मैं check करके बताता हूँ"
    - "हमारा (engineer|technician) {when} आपके घर आएगा"
    - "मेरी complaint का status क्या है ticket number {digits} है"
    - "मेरा order अभी तक deliver नहीं हुआ है"
    - "एक बार अपना (phone|router|app) restart करके देखिए"
    - "मुझे आपके (manager|supervisor|senior) से बात करनी है"
    - "आपका order {when} तक {city} में deliver हो जाएगा"
    - "verification के लिए अपना {detail} बताइए"
    - "मैंने {amount} का recharge किया था लेकिन plan activate नहीं हुआ"
    - "sorry for the inconvenience हम इसे जल्दी ठीक कर देंगे"
    - "मैं {city} से {name} बोल रहा हूँ मेरा {service} नहीं चल रहा"
    - "{city} में network की problem चल रही है"
    - "मुझे ये order (cancel|return|replace) करना है"
    - "मेरा नाम {name} है और मैं {city} में (रहता|रहती) हूँ"
    - "please अपना {detail} confirm कर दीजिए {address}"
    - "app में login करते समय error आ रहा है"
    - "मैं आपकी call (technical|billing|loan) team को transfer कर रही हूँ"
    - "इस बार मेरा {service} का bill बहुत ज़्यादा आया है"
    - "मैंने router restart किया फिर भी internet बहुत slow है"
    - "आपकी आवाज़ साफ़ नहीं आ रही थोड़ा ज़ोर से बोलिए"
    - "thank you for calling आपका दिन शुभ हो"
    - "मैं {count} बार call कर चुका हूँ कोई जवाब नहीं मिला"
    - "हमारी technical team {count} घंटे में आपकी problem ठीक कर देगी"
    - "क्या आप अपना {detail} confirm कर सकते हैं"
    - "internet की speed बहुत slow चल रही है"
    - "हमारी team आपको {count} घंटे में call back करेगी"
    - "मुझे {amount} वाला plan cancel करना है"
    - "{amount} वाला plan आपके लिए best रहेगा"
    - "my {service} is not working {past} से {tag}"
    - "आपकी request {when} तक process हो जाएगी"
    - "कोई technician अभी तक घर नहीं आया मुझे जल्दी help चाहिए"
    - "delivery वाला {when} किस time आएगा"
    - "मुझे गलत product मिला है इसका refund चाहिए"
    - "और कोई problem हो तो हमें ज़रूर बताइए"
    - "sorry {address} आपकी request अभी भी pending है"
    - "मेरा {service} अब ठीक चल रहा है बहुत धन्यवाद"
    - "जो agent {past} आया था वो कुछ नहीं करके गया"

slots:
  hello: [hello, hello sir, hello madam, नमस्ते, नमस्कार, हाँ जी, good morning, good evening, सुनिए, देखिए, ""]
  address: [sir, madam, जी, भाई साहब, ""]
  tag: [जल्दी से, ठीक है, हो सके तो, अभी, ""]
  account: [account, savings account, current account, salary account, खाते]
  card: [card, debit card, credit card, ATM card]
  loan: [loan, home loan, personal loan, car loan, gold loan, business loan, education loan]
  document: [statement, mini statement, account statement, interest certificate, invoice]
  detail: [mobile number, address, email ID, date of birth, PAN number, customer ID, पता, पूरा नाम]
  method: [UPI, net banking, mobile app, cheque, debit card, NEFT, wallet]
  service: [internet, broadband, connection, SIM card, mobile data, phone, set top box]
  weekday: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
  when: [आज, कल, परसों, आज शाम, कल सुबह, कल दोपहर, अगले हफ़्ते, अगले महीने, next week, "{weekday}", "{weekday}", सोमवार, मंगलवार, शुक्रवार]
  past: [कल, परसों, आज सुबह, कल रात, पिछले हफ़्ते, पिछले महीने, last week, "last {weekday}"]
  date: ["{count} तारीख", "{count} {month}", "(first|second|fifth|tenth|fifteenth) {month}"]
  month: [January, February, March, April, June, July, August, September, October, November, December]
  count: [दो, तीन, चार, पाँच, छह, सात, आठ, दस, बारह, पंद्रह, बीस, पच्चीस]
  english_count: [two, three, four, five, six, seven, eight, nine, ten, twelve, fifteen, twenty, fifty]
  digit: [zero, one, two, three, four, five, six, seven, eight, nine]
  digits: ["{digit} {digit} {digit} {digit}"]
  amount:
    - "{count} हज़ार (रुपये|)"
    - "(दो|तीन|चार|पाँच|सात|आठ) (सौ|लाख) रुपये"
    - "(डेढ़|ढाई|पचास) हज़ार (रुपये|)"
    - "{english_count} thousand (rupees|)"
    - "(two|three|five|six|nine) (hundred|lakh) rupees"
    - "(₹2,500=ढाई_हज़ार_रुपये|₹500=five_hundred_rupees|₹10,000=दस_हज़ार_रुपये|₹3,000=three_thousand_rupees)"
  city: [दिल्ली, मुंबई, पुणे, जयपुर, लखनऊ, पटना, भोपाल, इंदौर, नागपुर, कानपुर, सूरत, चेन्नई]
  name: [राहुल, प्रिया, अमित, नेहा, सुनील, पूजा, विकास, अंजलि, रमेश, कविता, शर्मा, वर्मा, गुप्ता, यादव]

# Each stands in for half of its set's {name}s, and is in no training or LM text.
rare_names:
  dev: [चैतन्य, मृणाल, देवयानी, त्रिलोक, शांभवी, जगदीप, कौस्तुभ, वल्लरी]
  test: [भार्गवी, नचिकेत, उर्वशी, गजानन, तन्मय, सुलोचना, हर्षवर्धन, मैत्रेयी]

# espeak-ng's voice variants. Each utterance draws its own speed and pitch.
voices:
  train: [m1, m2, m4, m5, m7, m8, f1, f3, f5, klatt, klatt2, klatt4, Alex, Alicia, Andy, Annie, Denis,
    Diogo, Gene, Henrique, Hugo, Jacky, Lee, Mario, Michael, Mike, Nguyen, adam, anika, aunty,
    benjamin, boris, david, ed, edward, grandma, grandpa, gustave, iven, john, linda, marcelo,
    max, miguel, norbert, pablo, quincy, rob, sandro, steph, travis, zac, whisper, whisperf, Reed,
    Storm, kaukovalta, Tweaky, croak, announcer, AnxiousAndy, ian, klatt5, steph3]
  dev: [m6, f2, Andrea, antonio, caleb, michel, robert, shelby]
  test: [m3, f4, klatt3, Marco, belinda, paul, pedro, victor]

# How the Hindi words are typed in a romanised transcript.
romanised: {
  मुझे: mujhe, अपने: apne, का: ka, चाहिए: chahiye, मेरे: mere, से: se, कट: kat, गए: gaye, हैं: hain,
  क्या: kya, आप: aap, मेरा: mera, कर: kar, सकते: sakte, हुआ: hua, है: hai, काम: kaam, नहीं: nahi,
  रहा: raha, आपके: aapke, में: mein, अभी: abhi, मैंने: maine, किए: kiye, थे: the, नया: naya, कब: kab,
  तक: tak, मिलेगा: milega, कितना: kitna, की: ki, खोलना: kholna, पर: par, एक: ek, आया: aaya,
  होगा: hoga, आ: aa, गया: gaya, खो: kho, उसे: use, दीजिए: dijiye, के: ke, और: aur, बताइए: bataiye,
  पैसे: paise, निकले: nikle, लेकिन: lekin, हो: ho, आपका: aapka, जाएगा: jayega, अपना: apna,
  करवाना: karwana, लीजिए: lijiye, लिए: liye, कौन: kaun, देने: dene, होंगे: honge, आपकी: aapki,
  गई: gayi, बढ़ा: badha, वापस: wapas, आए: aaye, इस: is, रखना: rakhna, जो: jo, था: tha, वो: wo,
  किया: kiya, हमारे: hamare, मेरी: meri, हुई: hui, लगेगी: lagegi, जमा: jama, किसी: kisi, को: ko,
  मत: mat, आपको: aapko, मिल: mil, करते: karte, समय: samay, साथ: saath, कीजिए: kijiye,
  लगेंगे: lagenge, क्यों: kyon, आना: aana, जी: ji, बंद: band, करना: karna, ये: ye, लगे: lage,
  दिन: din, जाएंगे: jayenge, मैं: main, भूल: bhool, हूँ: hoon, बोल: bol, रही: rahi, तरफ़: taraf,
  पाएंगे: payenge, दूँगा: dunga, बात: baat, अगर: agar, तो: to, महीने: mahine, थी: thi, आई: aayi,
  देंगे: denge, ही: hi, पूरा: poora, दिया: diya, होने: hone, खराब: kharab, सकता: sakta, भेज: bhej,
  भी: bhi, पास: paas, आज: aaj, कम: kam, दूँगी: dungi, हमारा: hamara, घर: ghar, लेने: lene,
  आएगा: aayega, माफ़: maaf, सकती: sakti, पिछली: pichhli, बाकी: baaki, दे: de, आधा: aadha,
  बाद: baad, जाएगी: jayegi, नौकरी: naukri, चली: chali, इसलिए: isliye, भर: bhar, दी: di, हम: hum,
  पहले: pehle, अच्छा: achha, रहेगा: rahega, रखिए: rakhiye, कितनी: kitni, करेगा: karega, फिर: phir,
  रहे: rahe, ठीक: theek, कि: ki, करेंगे: karenge, असर: asar, इसका: iska, अगले: agle,
  पड़ेगा: padega, आपने: aapne, पिछले: pichhle, यही: yahi, कहा: kaha, मदद: madad, रहिए: rahiye,
  करके: karke, बताता: batata, बार: baar, देखिए: dekhiye, करनी: karni, इसे: ise, जल्दी: jaldi,
  चल: chal, नाम: naam, रहता: rehta, रहती: rehti, बहुत: bahut, ज़्यादा: zyada, आवाज़: awaaz,
  साफ़: saaf, थोड़ा: thoda, ज़ोर: zor, बोलिए: boliye, शुभ: shubh, चुका: chuka, कोई: koi,
  जवाब: jawab, मिला: mila, हमारी: hamari, घंटे: ghante, देगी: degi, करेगी: karegi, वाला: wala,
  किस: kis, गलत: galat, हमें: hamein, ज़रूर: zaroor, अब: ab, धन्यवाद: dhanyavaad, कुछ: kuch,
  नमस्ते: namaste, नमस्कार: namaskar, हाँ: haan, सुनिए: suniye, भाई: bhai, साहब: sahab, सके: sake,
  खाते: khate, पता: pata, कल: kal, परसों: parson, शाम: shaam, सुबह: subah, दोपहर: dopahar,
  हफ़्ते: hafte, सोमवार: somvaar, मंगलवार: mangalvaar, शुक्रवार: shukravaar, रात: raat,
  तारीख: tareekh, दो: do, तीन: teen, चार: chaar, पाँच: paanch, छह: chhah, सात: saat, आठ: aath,
  दस: das, बारह: barah, पंद्रह: pandrah, बीस: bees, पच्चीस: pachchees, हज़ार: hazaar,
  रुपये: rupaye, सौ: sau, लाख: lakh, डेढ़: dedh, ढाई: dhai, पचास: pachaas, दिल्ली: dilli,
  मुंबई: mumbai, पुणे: pune, जयपुर: jaipur, लखनऊ: lakhnau, पटना: patna, भोपाल: bhopal,
  इंदौर: indaur, नागपुर: nagpur, कानपुर: kanpur, सूरत: surat, चेन्नई: chennai, राहुल: rahul,
  प्रिया: priya, अमित: amit, नेहा: neha, सुनील: sunil, पूजा: pooja, विकास: vikas, अंजलि: anjali,
  रमेश: ramesh, कविता: kavita, शर्मा: sharma, वर्मा: verma, गुप्ता: gupta, यादव: yadav,
  चैतन्य: chaitanya, मृणाल: mrinal, देवयानी: devyani, त्रिलोक: trilok, शांभवी: shambhavi,
  जगदीप: jagdeep, कौस्तुभ: kaustubh, वल्लरी: vallari, भार्गवी: bhargavi, नचिकेत: nachiket,
  उर्वशी: urvashi, गजानन: gajanan, तन्मय: tanmay, सुलोचना: sulochana, हर्षवर्धन: harshvardhan,
  मैत्रेयी: maitreyi}
